"""Fetch a profile's models into the Hugging Face cache, so that the server can start without the network."""

from argparse import ArgumentParser, Namespace

from minutebook_indexing.profile.tables import NO_UNIT
from minutebook_indexing.profile.units import build
from minutebook_indexing.protocols import HasModel
from minutebook_server.commands.flags import add_profile_flag, settings_from


def arguments(parser: ArgumentParser) -> None:
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    for place, table in (("embedder", settings.embedder), ("reranker", settings.reranker)):
        # A hosted model has nothing to fetch, and an image is built without its key.
        if table.use and table.use not in (NO_UNIT, "openai"):
            unit = build(place, table.use, table.unit_keys())
            if isinstance(unit, HasModel):
                print(f"{place}: {unit.card.name} at {unit.card.revision}")
