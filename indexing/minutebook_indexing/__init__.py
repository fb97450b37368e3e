"""The method: messages become passages, terms and vectors; a query becomes ranked evidence.

The names in `__all__` are public and stay. Everything else may change in any release.
"""

from minutebook_indexing import telemetry as _telemetry  # noqa: F401  (before any library that it silences)
from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.images import likeness
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, StoredImage, Summary
from minutebook_indexing.data.passages import Kind, Passage, Span
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Found, Lead, Ranking, Together, Withheld
from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.in_memory import InMemory
from minutebook_indexing.meaning.facts import Fact, facts_in
from minutebook_indexing.meaning.forgetting import Request, requests_to_forget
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
from minutebook_indexing.search.bm25 import bm25, idf
from minutebook_indexing.search.group import Group, group_passages
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import BACKGROUND, DISTRUSTED, MARGIN, best, best_distinct, standardise
from minutebook_indexing.search.when import asked_days
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.dates.calendar import day_in_words, local_time, moment
from minutebook_indexing.text.dates.named import named_dates
from minutebook_indexing.text.dates.relative import annotate_dates
from minutebook_indexing.text.gist import gist
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.quoting import quoted
from minutebook_indexing.text.slices import sentences, slices
from minutebook_indexing.text.speakers import opening_label, split_label
from minutebook_indexing.text.terms import terms
from minutebook_indexing.text.tokens import count_tokens

# isort: split
# Last, since like every built-in unit it imports the names above from here.
from minutebook_indexing.search.writers.reader import ReaderWriter

__all__ = [
    "BACKGROUND",
    "DISTRUSTED",
    "MARGIN",
    "NO_PASSAGE",
    "ChatUnit",
    "Columns",
    "ConfigurationError",
    "Cue",
    "Cutter",
    "Embedder",
    "EmbedderSpec",
    "Enricher",
    "Evidence",
    "Fact",
    "Filter",
    "Follower",
    "Found",
    "Group",
    "History",
    "Image",
    "ImageReader",
    "InMemory",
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
    "Request",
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
    "day_in_words",
    "facts_in",
    "gist",
    "group_passages",
    "has_cue",
    "idf",
    "likeness",
    "local_time",
    "matches",
    "moment",
    "named_dates",
    "number_terms",
    "opening_label",
    "quoted",
    "requests_to_forget",
    "sentence_spans",
    "sentences",
    "slices",
    "split_label",
    "standardise",
    "terms",
]
