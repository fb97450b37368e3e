"""The method: messages become passages, terms and vectors; a query becomes ranked evidence.

The names in `__all__` are public and stay. Everything else may change in any release.
"""

from minutebook_indexing import telemetry as _telemetry  # noqa: F401  (before any library that it silences)
from minutebook_indexing.columns import Columns
from minutebook_indexing.cues import Cue
from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.memory import Lender, Memory, Postings, Scores, Signal
from minutebook_indexing.messages import Evidence, Image, Message, Note, Summary
from minutebook_indexing.models import (
    Embedder,
    EmbedderSpec,
    Enricher,
    History,
    ImageReader,
    ModelCard,
    Reranker,
    Summariser,
    Unit,
    Vectors,
    Warn,
)
from minutebook_indexing.passages import Kind, Passage
from minutebook_indexing.query import Query
from minutebook_indexing.scales import standardise
from minutebook_indexing.terms import terms

__all__ = [
    "Columns",
    "ConfigurationError",
    "Cue",
    "Embedder",
    "EmbedderSpec",
    "Enricher",
    "Evidence",
    "History",
    "Image",
    "ImageReader",
    "Kind",
    "Lender",
    "Memory",
    "Message",
    "ModelBusy",
    "ModelCard",
    "ModelUnavailable",
    "Note",
    "Passage",
    "Postings",
    "Query",
    "Reranker",
    "Scores",
    "Signal",
    "Summariser",
    "Summary",
    "Unit",
    "Vectors",
    "Warn",
    "standardise",
    "terms",
]
