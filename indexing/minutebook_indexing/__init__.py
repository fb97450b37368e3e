"""The method: messages become passages, terms and vectors; a query becomes ranked evidence.

The names in `__all__` are public and stay. Everything else may change in any release.
"""

from minutebook_indexing import telemetry as _telemetry  # noqa: F401  (before any library that it silences)
from minutebook_indexing.data.arrays import Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, Summary
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.protocols import (
    Embedder,
    EmbedderSpec,
    Enricher,
    History,
    ImageReader,
    Lender,
    ModelCard,
    Reranker,
    Signal,
    Summariser,
    Unit,
    Warn,
)
from minutebook_indexing.search.scales import standardise
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.terms import terms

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
