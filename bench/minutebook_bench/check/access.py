"""Checks of getting in: health, a first Add and Search, keys, and being told to wait."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from minutebook_bench.check.exchange import Breach, Doubt, Exchange, NotExercised, without_key
from minutebook_bench.check.findings import advised, required
from minutebook_bench.check.probe import BUSY, Probe, holds, said
from minutebook_common.contract import ADD_MESSAGES, TOP_K

SLOW_HEALTH_SECONDS = 5.0
_BUSY_ADDS, _BURST = 4, 32
_POLL_SECONDS = 0.1

_LEAKS = {
    "a key": re.compile(r"\bsk-[\w-]{8,}"),
    "an address": re.compile(r"\w://\S|\blocalhost\b|(?<![\w.])(\d{1,3}\.){3}\d{1,3}(?![\w.])"),
    "a model's name": re.compile(r"(?i)\b(gpt-\d|text-embedding|bge-|qwen\d|gemini-\d|deepseek-(chat|v\d)|e5-)|minilm"),
}
_TELLING_FIELD = re.compile(
    r"(?i)(^|[_.-])((api)?key|secret|password|model|llm|embed\w*|rerank\w*|url|dsn|host)s?($|[_.-])"
)


@required
def health(probe: Probe) -> None:
    """Health answers a GET with any 2xx, and asks for no key."""
    reply = probe.call("health", {})
    if not _is_healthy(reply):
        raise Breach(f"Health gave {reply.status or reply.error}.", reply)


@required
def health_privacy(probe: Probe) -> None:
    """Health is public, so it says nothing about keys, models or addresses."""
    reply = probe.attempt("health", {})
    if not _is_healthy(reply):
        raise NotExercised("Health did not answer with a 2xx.")
    fields = [(name, value) for name, value in _fields("", reply.reply) if isinstance(value, str)]
    for name, value in fields:
        if without_key(value, probe.key) != value:
            raise Breach("Health shows the server's key.", reply)
        for leak, pattern in _LEAKS.items():
            if pattern.search(value) and not name.endswith("version"):
                raise Breach(f"Health shows {leak}.", reply)
    for name, value in fields:
        if _TELLING_FIELD.search(name) and value.lower() not in ("", "ok", "ready", "up"):
            raise Doubt(f'Health has a field "{name}", which may describe a key, a model or an address.', reply)


@advised
def health_under_load(probe: Probe) -> None:
    """Health answers within 5 s while Adds are running. Slow health checks and blocked event loops have ended runs."""
    if not _is_healthy(probe.attempt("health", {})):
        raise NotExercised("Health did not answer with a 2xx.")
    chats = [[said(probe.prose.english(300)) for _ in range(ADD_MESSAGES)] for _ in range(_BUSY_ADDS)]
    with ThreadPoolExecutor(len(chats)) as pool:
        adds = [pool.submit(probe.call, "add", probe.add_body(probe.new_id(), chat)) for chat in chats]
        while not all(add.done() for add in adds):
            reply = probe.attempt("health", {})
            if reply.seconds > SLOW_HEALTH_SECONDS or not _is_healthy(reply):
                raise Breach(f"Health gave {reply.status or reply.error} after {reply.seconds:.1f} s.", reply)
            time.sleep(_POLL_SECONDS)


@required
def add(probe: Probe) -> None:
    """An Add of request_id, user_id, session_id and messages is answered 200."""
    probe.add(probe.new_id(), [said(probe.prose.fact().sentence), said("That is a fine name.", "assistant")])


@required
def search(probe: Probe) -> None:
    """A Search of query, user_id and top_k is answered 200 with {"data": [...]}."""
    user, fact = probe.new_id(), probe.prose.fact()
    probe.tell(user, fact)
    found = probe.search(user, fact.sentence)
    if not isinstance(found.reply, dict) or not isinstance(found.reply.get("data"), list):
        raise Breach('The reply is not an object with a list named "data".', found)


@required
def authentication(probe: Probe) -> None:
    """Add and Search answer 401 to a bad key, and do nothing without a good one."""
    if not probe.key:
        raise NotExercised("no --key was given.")
    user, fact = probe.new_id(), probe.prose.fact()
    bodies = {
        "add": probe.add_body(user, [said(fact.sentence)]),
        "search": {"query": fact.sentence, "user_id": user, "top_k": TOP_K},
    }
    for route, body in bodies.items():
        if (reply := probe.call(route, body, other_key=probe.new_id())).status != 401:
            raise Breach(f"{route.title()} gave {reply.status or reply.error} for a wrong key.", reply)
        # The leaderboard always sends a key, so the 403 that some frameworks give here does no harm.
        if (reply := probe.call(route, body, other_key="")).status not in (401, 403):
            raise Breach(f"{route.title()} gave {reply.status or reply.error} without a key.", reply)
    probe.tell(user, probe.prose.fact())
    if holds(found := probe.search(user, fact.sentence), fact):
        raise Breach(f"An Add that was refused for its key was stored: a result holds {fact.name}.", found)


@advised
def burst(probe: Probe) -> None:
    """Searches come 16 to 256 at once. Each is served, or told to wait with a 429 or a 503."""
    user, fact = probe.new_id(), probe.prose.fact()
    probe.tell(user, fact)
    body = {"query": fact.sentence, "user_id": user, "top_k": TOP_K}
    for reply in probe.at_once(lambda _: probe.attempt("search", body), range(_BURST)):
        if reply.status not in (200, *BUSY):
            raise Breach(f"One of {_BURST} Searches at once gave {reply.status or reply.error}.", reply)


def _is_healthy(reply: Exchange) -> bool:
    return reply.response is not None and reply.response.is_success


def _fields(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Each leaf of a JSON value, with its dotted path."""
    if isinstance(value, dict):
        for inner, held in value.items():
            yield from _fields(f"{name}.{inner}".lstrip("."), held)
    elif isinstance(value, list):
        for held in value:
            yield from _fields(name, held)
    else:
        yield name, value
