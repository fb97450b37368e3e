"""The whole method. An Add is `enrich`, then `index`. A Search is `read_query`, `search`, then `summarise`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from minutebook_indexing.add.analyse import Batch, analyse
from minutebook_indexing.add.cut import cut
from minutebook_indexing.add.embed import embed_passages
from minutebook_indexing.add.enrich import Enriched, enrich
from minutebook_indexing.add.recipe import recipe_of, version_of
from minutebook_indexing.add.spans import sliced
from minutebook_indexing.add.spool import Spool
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.images import fingerprint
from minutebook_indexing.data.marks import ERASURE
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, Part, Summary, in_zone
from minutebook_indexing.data.query import Embed, Query
from minutebook_indexing.data.results import Found, Ranking
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.profile.assembly import Assembly
from minutebook_indexing.profile.facts import flatten
from minutebook_indexing.protocols import Filter, History, ImageReader, Summariser, Warn
from minutebook_indexing.search.only import Only
from minutebook_indexing.search.rank import Early, rank
from minutebook_indexing.search.read import embed_others, embed_query, read
from minutebook_indexing.search.rerank import RERANKER, rerank
from minutebook_indexing.search.rewrite import Rounds
from minutebook_indexing.search.summarise import condensed
from minutebook_indexing.search.withhold import Screen
from minutebook_indexing.search.write import explained, write
from minutebook_indexing.text.dates.today import stated_today
from minutebook_indexing.text.languages import function_words
from minutebook_indexing.text.scripts import FOREIGN, LEGIBLE, legible

METHOD_VERSION = 3
"""Rises whenever a built-in profile's results change. tests/indexing/test_pinned.py holds it to that."""
QUERY_IMAGES = 8
"""Only this many of a query's images are looked at."""

Weights = Mapping[str, float]
Now = tuple[int | None, int | None]
"""A query's `now` and `utc_offset`."""
Keep = Callable[[Summariser, Sequence[Evidence]], list[Summary]]
"""Gives the summaries of some evidence: those that were kept, or else the summariser's."""


class Method(Assembly):
    # An Add

    def enrich(
        self, write_id: bytes, messages: Sequence[Message], history: History, warn: Warn, skip: Collection[str] = ()
    ) -> Enriched:
        due = {name: enricher for name, enricher in self.enrichers.items() if name not in skip}
        return enrich(due, write_id, messages, history, warn)

    def index(
        self,
        write_id: bytes,
        session_id: str,
        messages: Sequence[Message],
        notes: Sequence[Note],
        warn: Warn,
        known: Mapping[str, Vectors] | None = None,
        before: Sequence[Message] = (),
    ) -> Spool[Batch]:
        """All that this reaches is part of the recipe.

        `known` has vectors that need not be made again, by text. `before` is what the session left `unfinished`.
        """

        def embedded(batch: Batch) -> Batch:
            if self.embedder:
                embed_passages(self.embedder, batch.entries, known or {}, warn)
            return batch

        return Spool(map(embedded, self.analyse(write_id, session_id, messages, notes, warn, before)))

    def analyse(
        self,
        write_id: bytes,
        session_id: str,
        messages: Sequence[Message],
        notes: Sequence[Note],
        warn: Warn,
        before: Sequence[Message] = (),
    ) -> Iterator[Batch]:
        messages = [in_zone(message, self.zone) for message in messages]
        slicer = partial(sliced, cutter=self.cutter, max_tokens=self.profile.cutter.max_tokens, warn=warn)
        marks, notes = ([it for it in notes if (it.enricher == ERASURE) == is_mark] for is_mark in (True, False))
        return analyse(cut(write_id, session_id, messages, notes, slicer, before), messages, marks)

    # A Search

    def read_query(
        self,
        parts: Sequence[Part],
        options: Sequence[str],
        weights: Weights,
        warn: Warn,
        now: Now = (None, None),
        meanwhile: Callable[[Query], None] = lambda query: None,
    ) -> Query:
        """`meanwhile` gets the query just before it is embedded, and may start `score_early` on another core."""
        text = "\n".join(part for part in parts if isinstance(part, str))
        images = [part for part in parts if isinstance(part, Image)][:QUERY_IMAGES]
        readers = [unit for unit in self.enrichers.values() if isinstance(unit, ImageReader)] if images else []
        today, asked = stated_today(text)
        question, pieces = read(asked, [reader.read(image) for image in images for reader in readers])
        pictures = tuple(map(fingerprint, images))
        query = Query(text, question, pieces, tuple(options), pictures, None, 1.0, today, *now, self._embed)
        if not (self.embedder and any(weights.get(name, 1) for name in self._vector_users)):
            return query
        readable, vector = legible(question, self.embedder.spec.scripts), None
        if readable >= LEGIBLE:
            meanwhile(query)
            vector = embed_query(self.embedder, pieces, warn)
        readable *= FOREIGN if self.embedder.spec.scripts == ("Latin",) and function_words(question) else 1
        return replace(query, vector=vector, legible=readable)

    @cached_property
    def _embed(self) -> Embed | None:
        return partial(embed_others, self.embedder) if self.embedder else None

    def search(
        self,
        query: Query,
        memory: Memory,
        weights: Weights,
        top_k: int,
        budget: int,
        warn: Warn,
        explain: bool = False,
        raw: bool = False,
        withhold: bool | None = None,
        only: Only | None = None,
        early: Early | None = None,
    ) -> Found:
        found, screen = Found(), Screen(self._filters_for(withhold), query, memory, only)
        ranking = rank(query, memory, self.signals, weights, early)
        shown = screen.apply(ranking)

        def ranked(text: str) -> Ranking:
            further = self.read_query([text], (), weights, warn, (query.now, query.utc_offset))
            return rank(replace(further, today=query.today), memory, self.signals, weights)

        for name, rewriter in self.rewriters.items():
            table, weight = self.profile.rewriters[name], weights[f"rewriters.{name}"]
            rounds = Rounds(name, rewriter, query, table.depth, ranked, found.asked, warn)
            for _ in range(table.rounds if weight else 0):
                if not rounds.lift(ranking, shown, weight):
                    break
                shown = screen.apply(ranking)

        if self.reranker and weights[RERANKER]:
            rerank(shown.ranking, query, shown.memory, self.reranker, weights[RERANKER], self.profile.reranker.depth)
        found.evidence = write(self.raw_writer if raw else self.writer, query, shown, top_k, budget)
        if explain:
            found.evidence, found.withheld = explained(found.evidence, shown), screen.omissions(ranking.scores)
        return found

    def _filters_for(self, withhold: bool | None) -> Mapping[str, Filter]:
        if withhold is None:
            withhold = self.profile.evidence.withhold
        if withhold is None:
            withhold = type(self.writer) is not type(self.raw_writer)
        return self.filters if withhold else self.binding

    def summarise(self, evidence: list[Evidence], top_k: int, budget: int, keep: Keep, warn: Warn) -> list[Evidence]:
        if self.summariser is None:
            return evidence
        try:
            return condensed(evidence, partial(keep, self.summariser), self.summariser.card.name, top_k, budget)
        except ModelUnavailable as error:
            warn(f"there are no summaries, only the verbatim evidence: {error}")
            return evidence

    # What made the stored data

    @cached_property
    def recipe(self) -> dict[str, str]:
        of_embedder = flatten(self.settings_of("embedder")) if self.embedder else {}
        of_cutter = flatten(self.settings_of("cutter"), whole=True)
        recipe = recipe_of(Method.index, self.cutter, of_cutter, self.embedder, of_embedder)
        return recipe | {"time zone": str(self.zone or "UTC")}

    @cached_property
    def enricher_versions(self) -> dict[str, str]:
        return {
            name: version_of(unit, flatten(self.settings_of(f"enrichers.{name}")), libraries=False)
            for name, unit in self.enrichers.items()
        }

    @cached_property
    def _vector_users(self) -> list[str]:
        """By their names in `weights`, if they have one."""
        users = (place for place, unit in self.units.items() if getattr(unit, "uses_vector", False))
        return [place.removeprefix("signals.") for place in users]
