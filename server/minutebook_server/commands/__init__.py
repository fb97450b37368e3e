"""The subcommands that work on a server or its database."""
