"""The whole method. Each step of an Add is a module in add/, and each step of a Search one in search/."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.add.enrich import enrich
from minutebook_indexing.add.history import Archive, Past
from minutebook_indexing.add.recipe import recipe_of, version_of
from minutebook_indexing.add.spool import Spool
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Note
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.requests import Add, Search
from minutebook_indexing.data.results import Found, Ranking
from minutebook_indexing.profile.assembly import Assembly
from minutebook_indexing.profile.facts import flatten
from minutebook_indexing.protocols import Filter, Warn
from minutebook_indexing.search.filters.replaced import Replaced
from minutebook_indexing.search.follow import follow
from minutebook_indexing.search.rank import rank
from minutebook_indexing.search.relevant import keep_relevant
from minutebook_indexing.search.rerank import rerank
from minutebook_indexing.search.summarise import Kept, summarise
from minutebook_indexing.search.titles import session_titles
from minutebook_indexing.search.withhold import withhold
from minutebook_indexing.search.write import write
from minutebook_indexing.timing import stage
from minutebook_indexing.turn import RANKING

METHOD_VERSION = 4
"""Rises whenever a built-in profile's results change. tests/indexing/test_pinned.py holds it to that."""


class Added(NamedTuple):
    """What is to be stored with an Add's messages."""

    notes: list[Note]
    done: list[str]
    """The enrichers that did their work."""
    batches: Spool[Batch]


class Method(Assembly):
    """`Assembly` builds the profile's units, and from them `index`, which is add/index.py, and `reader`."""

    def add(self, add: Add, archive: Archive, warn: Warn) -> Added:
        with stage("add_enrich"):
            notes, done = enrich(add, self.enrichers, self.past(add, archive), warn)
        with stage("add_index"):
            batches = self.index(replace(add, notes=notes), warn)
        return Added(notes, done, batches)

    def search(self, search: Search, memory: Memory, warn: Warn, kept: Kept | None = None) -> Found:
        """`kept` has the summaries of earlier searches."""
        weights = {**self.weights, **search.weights}
        budget = search.max_tokens or self.profile.evidence.max_tokens
        with stage("search_query"):
            query = self.reader.read(search, weights, warn)
        with stage("search_rank"), RANKING.taken():
            ranking = rank(query, memory, self.signals, weights)
            shown = withhold(query, memory, ranking, self._filters_for(search), search.only)
            shown = follow(shown, self.rewriters, self.reader, self.signals, weights, warn)
            shown.screen.group()
            shown = rerank(shown, self.reranker, self.profile.reranker.depth, weights)
            shown = keep_relevant(shown) if search.relevant else shown
            found = write(shown, self.raw_writer if search.raw else self.writer, search.top_k, budget, search.explain)
        if self.summariser and not search.raw:
            with stage("search_summarise"):
                found = summarise(found, self.summariser, kept, search.top_k, budget, warn)
        return found

    def titles(self, session_ids: Sequence[str], memory: Memory) -> dict[str, str]:
        """For listings. What a Search would withhold gives no title."""
        return session_titles(session_ids, self._screened(memory))

    def past(self, add: Add, archive: Archive) -> Past:
        """The history that an Add's enrichers get."""
        return Past(add, archive, self._read, self._screened)

    def _read(self, text: str) -> Query:
        return self.reader.read(Search([text]), {}, lambda _: None, with_vector=True)

    def _screened(self, memory: Memory) -> Memory:
        """For a use without a query. What a note has replaced is out of date, but no secret."""
        filters = {name: unit for name, unit in self.filters.items() if not isinstance(unit, Replaced)}
        return withhold(self._read(""), memory, Ranking(np.zeros(len(memory.columns), "f4"), {}), filters, None).memory

    def _filters_for(self, search: Search) -> Mapping[str, Filter]:
        wanted = self.profile.evidence.withhold if search.withhold is None else search.withhold
        if wanted is None:
            wanted = type(self.writer) is not type(self.raw_writer)
        return self.filters if wanted else self.binding

    @cached_property
    def recipe(self) -> dict[str, str]:
        """What builds the index."""
        of_embedder = flatten(self.choices_of("embedder")) if self.embedder else {}
        return recipe_of(self.index, flatten(self.choices_of("cutter"), whole=True), of_embedder)

    @cached_property
    def enricher_versions(self) -> dict[str, str]:
        """What makes the notes."""
        return {
            name: version_of(unit, flatten(self.choices_of(f"enrichers.{name}")))
            for name, unit in self.enrichers.items()
        }
