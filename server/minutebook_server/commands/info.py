"""Print what GET /info would answer under a profile: the method's version, its fingerprint, models and weights.

It loads the models, and needs no database.
"""

import json
from argparse import ArgumentParser, Namespace

from minutebook_indexing.method import Method
from minutebook_server.commands.flags import add_profile_flag, settings_from
from minutebook_server.freeze.identity import describe


def arguments(parser: ArgumentParser) -> None:
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    print(json.dumps(describe(settings, Method(settings))))
