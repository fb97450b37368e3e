"""Postgres with pgvector, run from a data folder for as long as the server runs."""

from minutebook_server.store.embedded.lifecycle import default_data_dir, embedded_postgres, holds_database, running_url

__all__ = ["default_data_dir", "embedded_postgres", "holds_database", "running_url"]
