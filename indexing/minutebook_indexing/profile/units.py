"""Builds the units that a profile names, built in or a forker's own, in one and the same way."""

import os
import sys
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from minutebook_indexing.errors import ConfigurationError, first_problem
from minutebook_indexing.protocols import (
    Cutter,
    Embedder,
    Enricher,
    Filter,
    Follower,
    Lender,
    Reranker,
    Rewriter,
    Signal,
    Summariser,
    Writer,
)

BUILT_IN: dict[str, dict[str, str]] = {
    "enrichers": {
        "ocr": "add.enrichers.ocr:Ocr",
        "captions": "add.enrichers.captions:Captions",
        "ledger": "add.enrichers.ledger:Ledger",
    },
    "cutter": {"structure": "add.cutters.structure:Structure"},
    "embedder": {
        "onnx": "models.embedders.onnx:OnnxEmbedder",
        "openai": "models.embedders.hosted:HostedEmbedder",
        "sentence-transformers": "models.embedders.transformer:TransformerEmbedder",
    },
    "signals": {
        "lexical": "search.signals.lexical:Lexical",
        "dense": "search.signals.dense:Dense",
        "exact": "search.signals.exact:Exact",
        "copies": "search.signals.priors:Copies",
        "picture": "search.signals.picture:Picture",
        "neighbours": "search.signals.neighbours:Neighbours",
        "steps": "search.signals.trajectories:Steps",
        "session": "search.signals.lexical:Session",
        "speaker": "search.signals.speaker:Speaker",
        "user_turns": "search.signals.speaker:UserTurns",
        "dates": "search.signals.dates:Dates",
        "options": "search.signals.lexical:Options",
        "personal": "search.signals.priors:Personal",
        "openings": "search.signals.priors:Openings",
        "standing": "search.signals.priors:Standing",
        "tasks": "search.signals.trajectories:Tasks",
        "feedback": "search.signals.feedback:Feedback",
        "negation": "search.signals.negation:Negation",
        "variety": "search.signals.variety:Variety",
        "rules": "search.signals.rules:Rules",
        "history": "search.signals.history:History",
        "prefixes": "search.signals.prefixes:Prefixes",
    },
    "rewriters": {"hops": "search.rewriters.hops:Hops"},
    "filters": {
        "replaced": "search.filters.replaced:Replaced",
        "copies": "search.filters.copies:Copies",
        "forgotten": "search.filters.forgotten:Forgotten",
        "current": "search.filters.current:Current",
        "periods": "search.filters.periods:Periods",
    },
    "reranker": {"cross-encoder": "models.rerankers:CrossEncoderReranker"},
    "evidence": {"reader": "search.writers.reader:ReaderWriter", "raw": "search.writers.raw:RawWriter"},
    "summariser": {"openai": "models.summariser:Summaries"},
}
"""By kind and name. They are imported only when a profile uses them, since some are slow to load."""

_PROTOCOLS: dict[str, tuple[type, ...]] = {
    "embedder": (Embedder,),
    "signals": (Signal, Lender),
    "enrichers": (Enricher,),
    "cutter": (Cutter,),
    "rewriters": (Rewriter, Follower),
    "filters": (Filter,),
    "reranker": (Reranker,),
    "evidence": (Writer,),
    "summariser": (Summariser,),
}


def unit_class(place: str, use: str) -> Any:
    """`place` is a table's name, such as "signals.dense". `use` is a built-in's name, or "module:Class"."""
    built_in = BUILT_IN[place.partition(".")[0]]
    if use in built_in:
        return resolve_name(f"minutebook_indexing.{built_in[use]}")
    if ":" not in use:
        mend = f'delete it, or set `use` to "module:Class" or to {", ".join(built_in)}'
        raise ConfigurationError(f"{place}: {use!r} is unknown; {mend}")
    # An installed command, unlike `python`, does not look in the working folder by itself.
    if (here := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(here)
    try:
        return resolve_name(use)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        unfound = isinstance(error, ModuleNotFoundError) and use.startswith((f"{error.name}:", f"{error.name}."))
        mend = "; start in the folder that holds it, or put that folder on PYTHONPATH" if unfound else ""
        raise ConfigurationError(f"{place}: cannot import {use!r} ({error}){mend}") from error
    except Exception as error:  # the module's own, such as pydantic's on a field without a type
        cause = str(error).partition("\n")[0]
        raise ConfigurationError(f"{place}: cannot import {use!r} ({type(error).__name__}: {cause})") from error


def build(place: str, use: str, table: dict[str, Any]) -> Any:
    """The unit, made from the keys of its table, which it validates itself."""
    try:
        unit = unit_class(place, use)(**table)
    except ValidationError as error:
        raise ConfigurationError(f"{place}.{first_problem(error)}") from None
    except TypeError as error:
        raise ConfigurationError(f"{place}: {error}") from error
    return conforming(place, use, unit)


def conforming(place: str, use: str, unit: Any) -> Any:
    protocols = _PROTOCOLS[place.partition(".")[0]]
    if not isinstance(unit, protocols):
        names = " or ".join(protocol.__name__ for protocol in protocols)
        lacking = [name for name in dir(protocols[0]) if not name.startswith("_") and not getattr(unit, name, None)]
        raise ConfigurationError(f"{place}: {use!r} does not follow the {names} protocol: it has no {lacking[0]}")
    return unit
