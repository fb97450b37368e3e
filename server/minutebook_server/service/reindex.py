"""Rebuilds the index of the users who were indexed otherwise, with every vector that is still good."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import chain, islice, repeat
from uuid import UUID

import numpy as np

from minutebook_indexing.add.embed import texts_to_embed
from minutebook_indexing.add.recipe import EMBEDDER_CODE, has_same_embedding
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.text.tokens import count_tokens
from minutebook_server.service.indexer import Indexer, Progress, with_unfinished
from minutebook_server.store import index_record, old_index, rebuilding
from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import Database
from minutebook_server.store.roster import Selection, User, chosen_users
from minutebook_server.terminal import counted

SAMPLE_TEXTS = 16
"""So many stored texts are embedded again, to tell whether an edit to the embedder changed its vectors."""
SAMPLED_FROM = 500
SAME_VECTOR = 0.99
"""The least cosine that counts as unchanged. Two kinds of CPU agree to 0.995 on the default model."""


class Reindex:
    """The work that is left at one moment."""

    def __init__(self, database: Database, indexer: Indexer) -> None:
        self._database, self._indexer = database, indexer
        self.users = chosen_users(database, Selection())
        self.stale = [user for user in self.users if user.recipe != indexer.key]
        known = index_record.known_recipes(database)
        self.built = {user.recipe: known.get(user.recipe, {}) for user in self.stale}
        """The stale users' recipes. One that is unknown is empty."""
        alike = {key for key, built in self.built.items() if has_same_embedding(built, indexer.recipe)}
        code = indexer.recipe.get(EMBEDDER_CODE)
        # The digests of releases before 0.4 cannot be compared with ours. A paid embedder is taken at its card's word.
        self.reusable = {
            key for key in alike if self.built[key].get(EMBEDDER_CODE, code if indexer.is_paid else None) == code
        }
        """Those whose vectors are still good."""
        self.doubtful = alike - self.reusable
        """Those of the same model, run by other code or with other settings."""

    def settle_doubts(self) -> None:
        """This calls the embedder."""
        self.reusable |= {key for key in self.doubtful if self._embeds_alike(key)}
        self.doubtful = set()

    def without_vectors(self) -> list[User]:
        """The users whose every passage must be embedded again."""
        return [user for user in self.stale if user.recipe not in self.reusable]

    def tokens_to_embed(self, tell: Callable[[str], object]) -> int:
        """Of the users whose vectors are still good. This analyses their messages, and stores nothing."""
        method, tokens = self._indexer.method, 0
        assert method.embedder
        users = [user for user in self.stale if user.recipe in self.reusable]
        progress = Progress(sum(user.messages for user in users), "compared", tell)
        with closing(progress), self._database.connect() as connection:
            for user in users:
                stored = with_unfinished(writes_of(connection, user.id))
                for (write, before), known in zip(stored, self._known(user), strict=False):
                    batches = method.index.analysed(write.as_add(before), self._indexer.warn)
                    texts = (it for batch in batches for it in texts_to_embed(method.embedder, batch.entries))
                    tokens += sum(count_tokens(it) for it in texts if it not in known)
                    progress.count(write)
        return tokens

    def run(self, tell: Callable[[str], object]) -> None:
        """Between `rebuilding.begin` and `rebuilding.finish`."""
        if not self.stale:
            return
        messages = sum(user.messages for user in self.stale)
        users = counted(len(self.users), "user")
        tell(f"Reindexing {len(self.stale):,} of {users}, with {counted(messages, 'message')}.")
        with closing(Progress(messages, tell=tell)) as progress:
            for user in self.stale:
                index = partial(self._indexer, known=self._known(user))
                rebuilding.rebuild(self._database, user, self._indexer.key, index, progress.count)

    def _known(self, user: User) -> Iterable[Mapping[str, Vectors]]:
        if self._indexer.method.embedder and user.recipe in self.reusable:
            return old_index.vectors_by_request(self._database, user.key)
        return repeat({})

    def _embeds_alike(self, recipe: UUID) -> bool:
        embedder = self._indexer.method.embedder
        stored: Iterator[old_index.Embedded] = chain.from_iterable(
            old_index.embedded_texts(self._database.fetch, user.key) for user in self.stale if user.recipe == recipe
        )
        # Of every length, since a change may show only in the longest or the shortest.
        by_length = sorted(islice(stored, SAMPLED_FROM), key=lambda it: len(it.text))
        if not by_length or embedder is None:
            return True
        sample = [by_length[place] for place in np.unique(np.linspace(0, len(by_length) - 1, SAMPLE_TEXTS, dtype=int))]
        (made,) = self._indexer.in_order(
            [partial(embed, embedder, embedder.spec.passage_prefix, [it.text for it in sample])]
        )
        return all(now @ then.vector >= SAME_VECTOR for now, then in zip(made, sample, strict=True))
