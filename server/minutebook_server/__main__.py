"""`python -m minutebook_server` is the `minutebook` command."""

from minutebook_server.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
