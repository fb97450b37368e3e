"""The view of a search."""

from collections.abc import Set
from dataclasses import replace
from functools import partial

from minutebook_indexing.data.messages import Evidence, Shown
from minutebook_server.service.search import find
from minutebook_server.store import browsing
from minutebook_server.store.keys import key_of
from minutebook_server.web.inspector.asking import Ask
from minutebook_server.web.inspector.excerpts import whole
from minutebook_server.web.inspector.matches import Matcher
from minutebook_server.wire.body import Fields
from minutebook_server.wire.policy import Review
from minutebook_server.wire.results import write_omission, write_together
from minutebook_server.wire.search import read_search


def search(ask: Ask) -> Fields:
    """The very search that /search makes, explained, with its matches marked and its images left to be fetched."""
    service, method, review = ask.service, ask.service.method, Review("standard")
    request = replace(read_search(ask.body, review, service.settings.max_image_pixels, method.weights), explain=True)
    ask.reach.require(request.user_id)
    results = find(service, request, review)
    # With no weights, the query is not embedded again.
    query = method.reader.read(request, dict.fromkeys(method.weights, 0), review.warn)
    matcher, asked = Matcher(), set(query.sought)
    asked |= {term for further in results.asked for term in matcher.terms(further.query)}
    numbers = [int(number) for evidence in results.evidence for number in evidence.numbers]
    of_tools = browsing.of_tools(service.reading, key_of(request.user_id), numbers)
    in_order = [term for piece in query.pieces for term in piece.terms] + sorted(query.option_terms)
    return {
        "items": [_item(one, asked, matcher, not of_tools.isdisjoint(one.numbers)) for one in results.evidence],
        "terms": list(dict.fromkeys(in_order)),
        "warnings": results.warnings,
        "asked": [one._asdict() for one in results.asked],
        # Whoever may search this user in the inspector can read every message anyway.
        "withheld": [write_omission(one) | {"text": one.text or one.passage.text} for one in results.withheld],
    }


def _item(evidence: Evidence, asked: Set[str], matcher: Matcher, is_code: bool) -> Fields:
    matched = {term for text in evidence.passages.values() for term in matcher.terms(text) & asked}
    split = partial(matcher.split, wanted=matched)

    def write(part: Shown) -> Fields:
        return whole(part, split, is_code) if isinstance(part, str) else {"image": part.digest.hex()}

    return {
        "id": evidence.id,
        "passages": list(evidence.passages),
        "session_id": evidence.session_id,
        "score": evidence.score,
        "shares": evidence.signals,
        "together": write_together(evidence),
        "tokens": evidence.tokens,
        "matched": sorted(matched),
        "parts": list(map(write, evidence.parts)),
    }
