"""The memories for one prompt: a Search that may not take long, and what is shown of it."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from minutebook_common.settings import is_proxied, variable
from minutebook_hooks import prepared, state
from minutebook_hooks.markup import as_context, typed
from minutebook_hooks.masking import PRIVATE, SECRET, Masker
from minutebook_hooks.relevance import shares_words

Json = dict[str, Any]

MILLISECONDS = 250
"""From the start of the process. Starting the courier takes some of what is left of 300."""
MAX_TOKENS = 4000
"""About twice the room that a context has, since the session's own turns are among the results and are left out."""
MOST_UNJUDGED = 5
_CANDIDATES = 30
"""Many, since the session's own turns match its prompts best and are then left out."""
_QUERY_ENDS = 400
"""The characters sent from either end of a long prompt. The server would take too long to embed more."""


class InView(NamedTuple):
    """What the model has before it: its own session, from the last compaction on."""

    session_id: str
    compacted: int | None

    def holds(self, item: Json) -> bool:
        if item.get("session_id") != self.session_id:
            return False
        return not self.compacted or str(item.get("created_at")) >= _iso(self.compacted)


def recall(prompt: str, user_id: str, in_view: InView, started: float) -> str:
    """The context for a prompt; empty if no memory bears on it."""
    allowed = variable("RECALL_MS") or str(MILLISECONDS)
    if not allowed.isdecimal():
        raise state.Trouble("MINUTEBOOK_RECALL_MS must be a whole number.")
    context = _within(int(allowed), started, lambda: _context(prompt, user_id, in_view))
    state.report("recall", None)
    return context


def _context(prompt: str, user_id: str, in_view: InView) -> str:
    query = Masker(prepared.detectors()).mask(typed(prompt), _QUERY_ENDS).replace(SECRET, "").replace(PRIVATE, "")
    if not any(map(str.isalnum, query)):
        return ""
    items, is_judged = _search(user_id, query)
    found = [item for item in items if not in_view.holds(item)]
    if not is_judged:
        found = [item for item in found if shares_words(query, _text(item))][:MOST_UNJUDGED]
    return as_context([{"date": it.get("created_at") or "unknown", "id": it["id"], "text": _text(it)} for it in found])


def _text(item: Json) -> str:
    content = item["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "[image]") for part in content)


def _search(user_id: str, query: str) -> tuple[list[Json], bool]:
    """The results, and whether the server has kept to those that are relevant."""
    url, key = prepared.server()
    body = {"user_id": user_id, "query": query, "top_k": _CANDIDATES}
    try:
        try:
            return _post(url, key, {**body, "relevant": True, "max_tokens": MAX_TOKENS, "now": state.now_ms()})
        except HTTPError as error:
            if error.code not in (400, 422):
                raise
        return _post(url, key, body)  # those fields are Minutebook's own, and others may refuse them
    except HTTPError as error:
        raise state.Trouble(f"{url}/search answered {error.code}.") from None
    except (URLError, ConnectionError):
        raise state.Trouble(f"{url}/search gave no answer. Is the server running there?") from None
    except (LookupError, TypeError, ValueError):
        raise state.Trouble(f"{url}/search gave no results.") from None


def _post(url: str, key: dict[str, str], body: Json) -> tuple[list[Json], bool]:
    request = Request(f"{url}/search", json.dumps(body).encode(), {"Content-Type": "application/json", **key})
    # urllib's usual opener would load certificates for plain HTTP too, which is slow, and follow redirects.
    opener = OpenerDirector()
    opener.add_handler(HTTPSHandler() if url.startswith("https:") else HTTPHandler())
    opener.add_handler(ProxyHandler(None if is_proxied(url) else {}))
    with opener.open(request) as response:
        if response.status != 200:
            raise HTTPError(request.full_url, response.status, "", response.headers, None)
        reply = json.load(response)
    return list(reply["data"]), reply.get("relevant") is True


def _within(milliseconds: int, started: float, work: Callable[[], str]) -> str:
    """A socket's timeout would cover neither the look-up of a name nor an answer that trickles in."""
    outcome: list[str | Exception] = []

    def attempt() -> None:
        try:
            outcome.append(work())
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(started + milliseconds / 1000 - time.monotonic())
    if not outcome:
        raise state.Trouble(f"No answer came within {milliseconds} ms. MINUTEBOOK_RECALL_MS allows more.")
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _iso(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(milliseconds / 1000))
