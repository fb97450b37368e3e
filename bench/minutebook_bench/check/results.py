"""Checks of what Search returns: how many items, under which ids, in which order."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from minutebook_bench.check.exchange import Breach, Exchange, NotExercised
from minutebook_bench.check.findings import advised, required
from minutebook_bench.check.probe import TIMESTAMP, Probe, said
from minutebook_bench.check.prose import Fact
from minutebook_common.contract import TOP_K

_CODING_TOP_K = 1000
_NEAR_THE_TOP = 3


@required
def top_k(probe: Probe) -> None:
    """top_k is a maximum, and is 100 in a formal run. One item too many fails the contract."""
    user = probe.new_id()
    for _ in range(8):
        probe.tell(user, *probe.prose.facts(15))
    for limit in (1, 5, TOP_K):
        found = probe.search(user, "What did I name last spring?", top_k=limit)
        if len(found.items) > limit:
            raise Breach(f"{len(found.items)} items came back for top_k {limit}.", found)


@advised
def large_top_k(probe: Probe) -> None:
    """top_k may be 1,000 in the Coding track, by the leaderboard's README. Formal runs have used 100."""
    fact = probe.prose.fact()
    probe.find(probe.tell(probe.new_id(), fact), fact, top_k=_CODING_TOP_K)


@required
def empty_results(probe: Probe) -> None:
    """Nothing found is a 200 with {"data": []}, also for a user who has no Add yet."""
    found = probe.search(probe.new_id(), "What did I name last spring?")
    if not isinstance(found.reply, dict) or found.reply.get("data") != []:
        raise Breach('A user with no messages did not get an empty "data".', found)
    user = probe.new_id()
    probe.tell(user, probe.prose.fact())
    probe.search(user, probe.prose.name(6))  # nearest neighbours are a fair answer here


@required
def stable_ids(probe: Probe) -> None:
    """An item has the same id in every Search."""
    user, facts = _history(probe)
    first = probe.search(user, facts[0].sentence)
    known = _ids_by_text(first)
    for fact in (facts[0], facts[-1]):
        again = probe.search(user, fact.sentence)
        for text, name in _ids_by_text(again).items():
            if known.get(text, name) != name:
                raise Breach(f"One item had the id {known[text]}, then {name}.", first, again)


@required
def stable_order(probe: Probe) -> None:
    """The same Search of the same messages gives the same items in the same order, ties included."""
    user, _ = _history(probe)
    first, *others = (probe.search(user, "What did I name last spring?") for _ in range(4))
    for again in others:
        if again.texts != first.texts:
            raise Breach("The same Search gave other items, or another order.", first, again)
    if len(first.items) < 2:
        raise NotExercised("the Search returned fewer than two items.")


@advised
def best_first(probe: Probe) -> None:
    """The reader may see only the first items, so a message asked for in its own words is among them."""
    user, facts = _history(probe)
    for fact in (facts[0], facts[-1]):
        found = probe.search(user, fact.sentence)
        if not any(map(fact.is_in, found.texts[:_NEAR_THE_TOP])):
            raise Breach(f"None of the first {_NEAR_THE_TOP} items holds {fact.name}.", found)


@advised
def event_time(probe: Probe) -> None:
    """A message without a timestamp has no date. Its arrival time in content would be read as when it happened."""
    fact = probe.prose.fact()
    added = probe.add(probe.new_id(), [{"role": "user", "content": fact.sentence}])
    found = probe.search(added.body["user_id"], fact.sentence)
    for day in (datetime.now(UTC) + timedelta(days=offset) for offset in (-1, 0, 1)):  # in any time zone
        for form in (f"{day:%Y-%m-%d}", f"{day:%Y/%m/%d}", f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day:%Y}"):
            if any(form in text for text in found.texts):
                raise Breach(f"An undated message is shown with the date {form}.", added, found)


def _history(probe: Probe) -> tuple[str, list[Fact]]:
    """Each fact has a session and a month of its own, so no server has cause to join two in one item."""
    user, facts = probe.new_id(), probe.prose.facts(6)
    for month, fact in enumerate(facts):
        probe.add(user, [said(fact.sentence) | {"timestamp": TIMESTAMP + month * 31 * 86_400_000}])
    return user, facts


def _ids_by_text(found: Exchange) -> dict[str, str]:
    counts = Counter(found.texts)
    return {
        text: repr(item.get("id")) for text, item in zip(found.texts, found.items, strict=True) if counts[text] == 1
    }
