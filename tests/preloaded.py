"""What `tests.forked` loads once for all its servers. It must start no thread, and so loads no model."""

import gc
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import alembic.command  # noqa: F401
import openai  # noqa: F401

import minutebook_server.commands.serve  # noqa: F401
from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings

os.environ.clear()  # It is that of whichever test came first. Each fork is given its own.
Method(load_settings(profile="lexical")).recipe  # noqa: B018
gc.freeze()
