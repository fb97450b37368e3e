# `minutebook-capture`, in the environment that uv keeps for the plugin's MCP server.
exec uv tool run --quiet --python '>=3.11' --from "${0%/hooks/capture.sh}[mcp]" minutebook-capture "$@"
