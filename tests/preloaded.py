"""What `tests.forked` loads once for all its servers. It must start no thread, and so loads no model."""

import gc
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import minutebook_indexing  # noqa: F401  (first, since it turns the libraries' telemetry off)

# isort: split
import alembic.command  # noqa: F401
import huggingface_hub.file_download  # noqa: F401
import openai.resources  # noqa: F401
import pytest  # noqa: F401  (a fork imports its parent's main module)
import sqlalchemy.dialects.postgresql.psycopg  # noqa: F401
import tokenizers  # noqa: F401
import uvicorn.loops.asyncio
import uvicorn.protocols.http.httptools_impl  # noqa: F401

import minutebook_server.commands.serve  # noqa: F401
from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings

os.environ.clear()  # It is that of whichever test came first. Each fork is given its own.
Method(load_settings(profile="lexical")).recipe  # noqa: B018
gc.freeze()
