"""Alembic's entry point. The server runs it at start, on a connection that holds the migration lock."""

from alembic import context

from minutebook_server.store.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
