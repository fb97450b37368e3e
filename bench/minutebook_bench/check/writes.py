"""Checks of what a 200 from Add promises: searchable now, stored once, by that user alone."""

from collections import Counter
from functools import partial

from minutebook_bench.check.exchange import Breach, Exchange
from minutebook_bench.check.findings import advised, required
from minutebook_bench.check.probe import Probe, accepted, holds, said
from minutebook_bench.check.prose import Fact
from minutebook_bench.check.replies import add_fault
from minutebook_common import retrying
from minutebook_common.contract import Json

_WRITERS = 16  # the fewest that the leaderboard uses
_RACERS, _RACES = 6, 3


@required
def read_after_write(probe: Probe) -> None:
    """A 200 from Add means that its messages can be found at once, also by a Search that was sent before."""
    user = probe.new_id()
    for number, fact in enumerate(probe.prose.facts(3)):
        if number:  # a cache of results or of the user's index must not outlive the next Add
            probe.search(user, fact.sentence)
        probe.find(probe.tell(user, fact), fact)


@required
def whole_add(probe: Probe) -> None:
    """Every message of an Add is stored, whichever role it has."""
    facts = probe.prose.facts(4)
    roles = ("user", "assistant", "user", "user")
    added = probe.add(probe.new_id(), [said(fact.sentence, role) for fact, role in zip(facts, roles, strict=True)])
    for fact in facts:
        probe.find(added, fact)


@required
def sessions(probe: Probe) -> None:
    """session_id groups messages and never filters. A session may arrive in several Adds."""
    user, first, second, facts = probe.new_id(), probe.new_id(), probe.new_id(), probe.prose.facts(3)
    adds = [
        probe.tell(user, fact, session_id=session) for fact, session in zip(facts, (first, first, second), strict=True)
    ]
    for added, fact in zip(adds, facts, strict=True):
        probe.find(added, fact)


@required
def interleaving(probe: Probe) -> None:
    """Adds and Searches run at the same time, for one user too, and no Add is lost to another."""
    users, facts = [probe.new_id(), probe.new_id()], probe.prose.facts(_WRITERS)

    def write_then_read(number: int) -> Exchange:
        added = probe.tell(users[number % 2], facts[number])
        probe.find(added, facts[number])
        return added

    for added, fact in zip(probe.at_once(write_then_read, range(_WRITERS)), facts, strict=True):
        probe.find(added, fact)


@required
def idempotency(probe: Probe) -> None:
    """An Add that is sent again with the same request_id is answered 200 and stored once."""
    user, (fact, later) = probe.new_id(), probe.prose.facts(2)
    added = probe.tell(user, fact)
    probe.tell(user, later)
    once = copies(probe.find(added, fact), fact)
    for _ in range(2):
        require_once(probe, probe.submit(added.body), fact, once)


@required
def idempotency_race(probe: Probe) -> None:
    """A retry that arrives while its Add is still running is stored once too. It may be told to retry."""
    for fact in probe.prose.facts(_RACES):
        messages = [said(fact.sentence), *(said(probe.prose.english(100)) for _ in range(5))]
        once = copies(probe.find(probe.add(probe.new_id(), messages), fact), fact)
        body = probe.add_body(probe.new_id(), messages)
        for racer in probe.at_once(partial(_race, probe, fact), [body] * _RACERS):
            retried = racer.status is None or racer.status in retrying.ADD_RETRIED
            settled = probe.submit(body) if retried else accepted(racer)
        require_once(probe, settled, fact, once)


@required
def isolation(probe: Probe) -> None:
    """user_id is the only boundary, and is matched exactly: no user sees or displaces another's messages."""
    stem, session, (secret, other, common) = probe.new_id(), probe.new_id(), probe.prose.facts(3)
    owner = f"{stem}:run:Ana-{'x' * 64}-10"
    near = [
        probe.new_id(),
        owner.lower(),
        owner[:-1],
        f"{owner}0",
        f"{owner[:-1]}1",
        owner.replace(":", "_"),
        owner.replace(":run:", ":rerun:"),
        f"{stem}%",
    ]
    added = probe.tell(owner, secret, common, session_id=session)
    probe.find(added, secret)
    for user in near:
        theirs = probe.tell(user, other, common, session_id=session)
        if holds(seen := probe.search(user, secret.sentence), secret):
            raise Breach(f"Another user_id was shown {secret.name}.", added, seen)
        probe.find(theirs, common)
    if holds(seen := probe.find(added, common), other):
        raise Breach(f"Another user_id was shown {other.name}.", theirs, seen)


@required
def opaque_ids(probe: Probe) -> None:
    """The three ids are opaque strings of any characters, echoed byte for byte."""
    for odd in (":Run/7#chunk 0", "-用户-É-🙂", "-o'brien\"\\&?=.", f"-{'long' * 40}"):
        _require_round_trip(probe, "{}" + odd)


@advised
def padded_ids(probe: Probe) -> None:
    """Ids keep the spaces around them. The contract says byte for byte, though no run is known to send such ids."""
    _require_round_trip(probe, " {} ")


def _race(probe: Probe, fact: Fact, body: Json) -> Exchange:
    racer = probe.attempt("add", body)
    if racer.status == 200:  # even a loser's 200 promises that the Add can be found
        probe.find(racer, fact)
    return racer


def _require_round_trip(probe: Probe, form: str) -> None:
    fact, (user, request, session) = probe.prose.fact(), (form.format(probe.new_id()) for _ in range(3))
    added = probe.tell(user, fact, request_id=request, session_id=session)
    # A fault that plain ids have too is not about these, and has a check of its own.
    plain = next(each for each in probe.exchanges if each.route == "add" and each.status == 200)
    if (fault := add_fault(added.body, added.reply)) and not add_fault(plain.body, plain.reply):
        raise Breach(fault, added)
    probe.find(added, fact)


def copies(found: Exchange, fact: Fact) -> int:
    """How often a fact came back. Windows of neighbours repeat one fairly, so only a rise in this shows a double.

    Rewordings count only where they are identical: a model may draw one note from a message today and two tomorrow.
    """
    alike = Counter(text for text in found.texts if fact.is_in(text))
    return max(sum(text.count(fact.sentence) for text in found.texts), *alike.values(), 0)


def require_once(probe: Probe, repeated: Exchange, fact: Fact, once: int) -> None:
    found = probe.find(repeated, fact)
    if (count := copies(found, fact)) > once:
        raise Breach(f"{fact.name} comes back {count} times, against {once} after a single Add.", repeated, found)
