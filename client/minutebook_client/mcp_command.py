"""Serve one user's memory as MCP tools, on standard input and output.

MINUTEBOOK_USER says whose memory it is; under Claude Code it is otherwise the project's, as for the hooks.
MINUTEBOOK_URL and MINUTEBOOK_API_KEY say where it is kept.
"""

import argparse
import importlib.util
import os
import sys

from minutebook_common.settings import count_variable, variable
from minutebook_hooks.projects import user_of


def main() -> None:
    argparse.ArgumentParser(prog="minutebook-mcp", description=__doc__).parse_args()
    # Another host's working folder may be anywhere, so it names no project by itself.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if not (project or variable("USER")):
        sys.exit("minutebook-mcp: Set MINUTEBOOK_USER to the name under which memories are kept.")
    if importlib.util.find_spec("mcp") is None:
        sys.exit("minutebook-mcp: The MCP SDK is missing. In a clone of Minutebook: pip install './client[mcp]'")

    from minutebook_client.mcp_server import memory_server

    try:
        server = memory_server(user_of(project or "."), count_variable("TOP_K"), count_variable("MAX_TOKENS"))
    except ValueError as error:
        sys.exit(f"minutebook-mcp: {error}")
    server.run()


if __name__ == "__main__":
    main()
