"""The method: messages become passages, terms and vectors; a query becomes ranked evidence.

The names in `__all__` are public and stay. Everything else may change in any release. This module is for a
plug-in: those of the package import one another directly.
"""

from minutebook_indexing import telemetry as _telemetry  # noqa: F401  (before any library that it silences)
from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, StoredImage, Summary
from minutebook_indexing.data.passages import Kind, Passage, Span
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Found, Lead, Ranking, Together, Withheld
from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.in_memory import InMemory
from minutebook_indexing.models.chat import ChatUnit
from minutebook_indexing.models.provider import Misconfigured, Rejected
from minutebook_indexing.protocols import (
    Cutter,
    Embedder,
    EmbedderSpec,
    Enricher,
    Filter,
    Follower,
    History,
    ImageReader,
    Lender,
    ModelCard,
    Reranker,
    Rewriter,
    Signal,
    Summariser,
    Unit,
    Warn,
    Writer,
)
from minutebook_indexing.search.bm25 import bm25
from minutebook_indexing.search.group import Group, group_passages
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import best, best_distinct, standardise
from minutebook_indexing.search.when import asked_days
from minutebook_indexing.search.writers.reader import ReaderWriter
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.dates.calendar import moment
from minutebook_indexing.text.dates.relative import annotate_dates
from minutebook_indexing.text.questions import Asks, Intent
from minutebook_indexing.text.quoting import quoted
from minutebook_indexing.text.slices import sentences
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.terms import terms
from minutebook_indexing.text.tokens import count_tokens

__all__ = [
    "NO_PASSAGE",
    "Asks",
    "ChatUnit",
    "Columns",
    "ConfigurationError",
    "Cue",
    "Cutter",
    "Embedder",
    "EmbedderSpec",
    "Enricher",
    "Evidence",
    "Filter",
    "Follower",
    "Found",
    "Group",
    "History",
    "Image",
    "ImageReader",
    "InMemory",
    "Intent",
    "Kind",
    "Lead",
    "Lender",
    "Mask",
    "Memory",
    "Message",
    "Misconfigured",
    "ModelBusy",
    "ModelCard",
    "ModelUnavailable",
    "Note",
    "Numbers",
    "Passage",
    "Postings",
    "Query",
    "Ranking",
    "ReaderWriter",
    "Rejected",
    "Reranker",
    "Rewriter",
    "Scores",
    "Signal",
    "Span",
    "StoredImage",
    "Summariser",
    "Summary",
    "Together",
    "Unit",
    "Vectors",
    "Warn",
    "Withheld",
    "Writer",
    "annotate_dates",
    "asked_days",
    "best",
    "best_distinct",
    "bm25",
    "count_tokens",
    "group_passages",
    "matches",
    "moment",
    "quoted",
    "sentences",
    "split_label",
    "standardise",
    "terms",
]
