"""Serve one user's memory as MCP tools, on standard input and output.

MINUTEBOOK_USER says whose memory it is; MINUTEBOOK_URL and MINUTEBOOK_API_KEY, where it is kept.
"""

import argparse
import importlib.util
import sys

from minutebook_client.settings import count_variable, variable


def main() -> None:
    argparse.ArgumentParser(prog="minutebook-mcp", description=__doc__).parse_args()
    if not (user_id := variable("USER")):
        sys.exit("minutebook-mcp: Set MINUTEBOOK_USER to the name under which memories are kept.")
    if importlib.util.find_spec("mcp") is None:
        sys.exit("minutebook-mcp: The MCP SDK is missing. In a clone of Minutebook: pip install './client[mcp]'")

    from minutebook_client.mcp_server import memory_server

    try:
        server = memory_server(user_id, count_variable("TOP_K"), count_variable("MAX_TOKENS"))
    except ValueError as error:
        sys.exit(f"minutebook-mcp: {error}")
    server.run()


if __name__ == "__main__":
    main()
