"""What a start does with an index that was built otherwise: it rebuilds it, where that is free and harms nobody."""

import time
from collections.abc import Callable

from minutebook_indexing.add.recipe import difference
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.protocols import HOSTED
from minutebook_server.service.indexer import Indexer
from minutebook_server.service.reindex import Reindex
from minutebook_server.store import heartbeat, index_record, old_index, rebuilding
from minutebook_server.store.database import Database

_MEND = "run `minutebook reindex` with the same flags, or use another --data-dir"


def upgrade(database: Database, indexer: Indexer, frozen: bool, tell: Callable[[str], object]) -> None:
    """Return once the index is the indexer's own. An empty database takes any recipe. It uses two connections."""
    waiting = False
    while not ((found := index_record.read(database)) and found.complete and found.key == indexer.key):
        is_ours = found is not None and found.key == indexer.key
        if is_ours and heartbeat.listen(database).is_alive:
            if not waiting:
                tell("Another process is rebuilding the index. Waiting for it.")
            waiting = True
            continue
        cause = (found and difference(found.recipe, indexer.recipe)) or "A reindex of this database is unfinished"
        work = Reindex(database, indexer)
        if work.users and frozen:
            raise ConfigurationError(f"{cause}, and a frozen server never upgrades itself: {_MEND}")
        _require_the_same_embedder(database, indexer, work, cause)
        if work.stale and (card := indexer.method.cards.get("cutter")) and card.revision == HOSTED:
            raise ConfigurationError(f"{cause}. Rebuilding it would send every message to {card.name}: {_MEND}")

        pulse = heartbeat.listen(database)
        if index_record.read(database) != found or (pulse.is_alive and is_ours):
            continue  # another has begun meanwhile
        if pulse.is_alive:
            raise ConfigurationError(
                f"{cause}. Another server or reindex is using this database: "
                "stop it, or give the --profile that its server runs with"
            )
        if work.stale and indexer.is_paid and (tokens := work.tokens_to_embed(tell)):
            raise ConfigurationError(f"{cause}. {_cost(tokens, indexer)}: {_MEND}")

        if rebuilding.begin(database, indexer.recipe, quiet=pulse):
            started = time.monotonic()
            with heartbeat.beating(database, indexer.key):
                if work.stale:
                    tell(
                        f"{cause}. Rebuilding it from the stored messages. If this is stopped, the next start goes on."
                    )
                # Anew, for a server that was stopped a moment ago may have stored a new user.
                (left := Reindex(database, indexer)).reusable |= work.reusable
                left.run(tell)
                rebuilding.finish(database, indexer.recipe)
            if work.stale:
                tell(f"The index was rebuilt in {time.monotonic() - started:,.1f} s.")
    rebuilding.first_versions(database, indexer.method.enricher_versions)


def _require_the_same_embedder(database: Database, indexer: Indexer, work: Reindex, cause: str) -> None:
    if not indexer.is_paid:
        work.settle_doubts()
    if users := work.without_vectors():
        built = work.built[users[0].recipe]
        if built and (changed := difference(built, indexer.recipe)) and changed != cause:
            cause = f"A reindex of this database is unfinished. {changed}"
        if indexer.method.embedder:
            cause += f". {_cost(old_index.tokens_of(database, [user.key for user in users]), indexer, 'up to about')}"
        raise ConfigurationError(f"{cause}: give the --profile that built it, or {_MEND}")


def _cost(tokens: int, indexer: Indexer, how: str = "about") -> str:
    assert indexer.method.embedder
    return f"Rebuilding it would send {how} {tokens:,} tokens to {indexer.method.embedder.card.name}"
