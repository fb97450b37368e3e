"""Postgres with pgvector, run from a data folder for as long as the server runs."""

from minutebook_server.store.embedded.lifecycle import (
    cluster_folder,
    default_data_dir,
    embedded_postgres,
    holds_database,
    running_url,
    stopped_cleanly,
)

__all__ = [
    "cluster_folder",
    "default_data_dir",
    "embedded_postgres",
    "holds_database",
    "running_url",
    "stopped_cleanly",
]
