"""What would keep an entry out of the open-source division, or put its run at risk."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from minutebook_indexing.add.enrichers.ocr import Ocr
from minutebook_indexing.method import Method
from minutebook_indexing.models.chat import ChatUnit, openai_url
from minutebook_indexing.profile.assembly import is_one_of
from minutebook_indexing.protocols import ModelCard
from minutebook_indexing.search.rewriters.hops import Hops
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.changes import Changes

GENERATIVE_MODEL = "gpt-4o-mini"
EMBEDDING_MODEL = "text-embedding-v4"
PROBLEM, ADVICE = "problem", "advice"
OF_A_BASELINE = ("no_commit", "dirty_tree", "undeclared_model", "test_routes")
"""These keep others from repeating a run. The rest follow the leaderboard's rules, which do not bind a baseline."""
NAMED_FILES = 5
_OPENAI_MODELS = r"gpt-|o\d|text-embedding-(3|ada)"
_PROVIDERS = (
    (_OPENAI_MODELS, "OpenAI", r"(\w+\.)?api\.openai\.com"),
    (r"text-embedding-v\d", "Alibaba Cloud", r"(([\w-]+\.)?dashscope(-\w+)?|[\w.-]+\.maas)\.aliyuncs\.com"),
)


class Finding(NamedTuple):
    level: str
    code: str
    detail: str


def of_models(method: Method) -> Iterator[Finding]:
    generative = {place: card for place, card in method.cards.items() if card.generative}
    for place, card in generative.items():
        if is_one_of(card.name, [GENERATIVE_MODEL]):
            continue
        detail = f"{place} runs {card.name}. At this release the open-source division allowed only {GENERATIVE_MODEL}."
        if method.profile.generative_models:  # which holds the model, or the method would not have been built
            detail += " The profile's generative_models says that the rule has changed."
            yield Finding(ADVICE, "changed_rule", detail)
        else:
            detail += " If the rule has changed, name the new model in generative_models."
            yield Finding(PROBLEM, "generative_model", detail)
    if not generative:
        detail = "There is no generative model, which is declared as N/A. Have the organisers confirm that in writing."
        yield Finding(ADVICE, "no_generative_model", detail)

    rule = f"The open-source division requires {EMBEDDING_MODEL} for embeddings, as in the leaderboard profile."
    if method.embedder is None:
        yield Finding(ADVICE, "no_embedder", f"There is no embedder: ask the organisers whether that will do. {rule}")
    elif method.embedder.card.name != EMBEDDING_MODEL:
        yield Finding(PROBLEM, "embedding_model", f"The embedder is {method.embedder.card.name}. {rule}")

    for place, card in method.cards.items():
        unit, host = method.units[place], host_of(method.units[place], card)
        for names, provider, hosts in _PROVIDERS:
            if host and re.match(names, card.name) and not re.fullmatch(hosts, host):
                detail = (
                    f"{place} calls {card.name} at {host}, which is not {provider}'s address. Nothing shows that the "
                    "model there is that one: use the provider's own, or declare the service to the organisers."
                )
                yield Finding(ADVICE, "foreign_address", detail)
        if isinstance(unit, Ocr):
            detail = (
                f"{place} runs PP-OCR, an open-weight model that the rules on models do not name. Declare it, and "
                f'have the organisers confirm that it is allowed; or set {place}.use = "none".'
            )
            yield Finding(ADVICE, "open_weight_ocr", detail)

    for place, unit in method.units.items():
        may_run_one = place.startswith(("enrichers.", "rewriters.", "reranker")) and type(unit) is not Hops
        if may_run_one and place not in method.cards:
            detail = f"{place} declares no model. If it runs one, give it a `card`, or this sheet is incomplete."
            yield Finding(ADVICE, "undeclared_model", detail)


def host_of(unit: object, card: ModelCard) -> str | None:
    """Only the host of a unit's address, since the rest may hold a secret."""
    address = getattr(unit, "base_url", None)
    if isinstance(unit, ChatUnit) or (card.revision == "hosted" and re.match(_OPENAI_MODELS, card.name)):
        address = openai_url(address)
    return urlsplit(str(address or "").strip()).hostname


def of_changes(changes: Changes, described: Sequence[str]) -> Iterator[Finding]:
    found = bool(changes.settings or changes.files)
    mend = "add Minutebook as the git remote `upstream` and fetch it, or set entry.original_commit"
    if not found and (changes.original_commit or not described):
        detail = (
            f"This is an unchanged fork: no change of method from Minutebook's {changes.nearest_profile} profile "
            "was found. Near-duplicate entries can be excluded."
        )
        unsure = "" if changes.original_commit else f" If you did change the code, {mend}."
        yield Finding(PROBLEM, "unchanged_fork", detail + unsure)
    elif not changes.original_commit:
        detail = f"The code was not compared with the original's, so changes may be missing. In a checkout, {mend}."
        yield Finding(ADVICE, "original_unknown", detail)
    if found and not described:
        detail = "A fork must describe every change of method. List them in entry.changes."
        yield Finding(PROBLEM, "changes_undescribed", detail)


def of_source(commit: str, uncommitted: Sequence[str]) -> Iterator[Finding]:
    if not commit:
        yield Finding(PROBLEM, "no_commit", "No commit is known. Freeze in a git checkout, or give --commit.")
    if uncommitted:
        more = f" and {len(uncommitted) - NAMED_FILES} more" if len(uncommitted) > NAMED_FILES else ""
        detail = f"The tree is dirty. These differ from the commit: {', '.join(uncommitted[:NAMED_FILES])}{more}."
        yield Finding(PROBLEM, "dirty_tree", detail)


def of_settings(settings: Settings) -> Iterator[Finding]:
    if settings.input_policy != "tolerant":
        detail = 'One refused request stops a scored run. Set input_policy = "tolerant".'
        yield Finding(ADVICE, "input_policy", detail)
    if not (settings.has_keys or settings.require_key):
        yield Finding(ADVICE, "no_key", "The server asks for no key. Set MINUTEBOOK_API_KEYS.")
    if settings.inspector:
        detail = "The inspector would show the evaluation data to anyone with a key. Set inspector = false."
        yield Finding(ADVICE, "inspector", detail)
    if settings.test_routes:
        yield Finding(PROBLEM, "test_routes", "With test_routes, a client can script the server's answers.")
