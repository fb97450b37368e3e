"""The check in two steps, between which the entrant restarts the server. A file carries what the first one saw."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from minutebook_bench.check.exchange import Breach
from minutebook_bench.check.findings import Check, required
from minutebook_bench.check.probe import Probe, holds, said
from minutebook_bench.check.prose import Fact
from minutebook_bench.check.writes import copies, require_once
from minutebook_bench.errors import BenchError
from minutebook_common.contract import Json


class _Before(BaseModel):
    request_id: str
    user_id: str
    session_id: str
    fact: Fact
    copies: int
    ids: list[str]

    def add_body(self) -> Json:
        ids = self.model_dump(include={"request_id", "user_id", "session_id"})
        return ids | {"messages": [said(self.fact.sentence)]}


def first_step(path: Path) -> list[Check]:
    @required
    def before_restart(probe: Probe) -> None:
        """An Add is stored and found, to be looked for again after a restart."""
        fact = probe.prose.fact()
        added = probe.tell(probe.new_id(), fact)
        found = probe.find(added, fact)
        ids = [repr(item.get("id")) for item in found.items]
        before = _Before.model_validate(added.body | {"fact": fact, "copies": copies(found, fact), "ids": ids})
        path.write_text(before.model_dump_json(indent=2) + "\n", encoding="utf-8")

    return [before_restart]


def second_step(path: Path) -> list[Check]:
    try:
        before = _Before.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ValidationError) as error:
        raise BenchError(f"{path} is not a file that `minutebook check --before-restart` wrote.") from error

    @required
    def durability(probe: Probe) -> None:
        """A 200 from Add means durable: after a restart its messages are found, under the same ids."""
        found = probe.search(before.user_id, before.fact.sentence)
        if not holds(found, before.fact):
            raise Breach(f"{before.fact.name} was found before the restart, and is gone.", found)
        if not {repr(item.get("id")) for item in found.items}.issuperset(before.ids):
            raise Breach(f"Before the restart the ids were {', '.join(before.ids)}.", found)

    @required
    def idempotency_restart(probe: Probe) -> None:
        """The record of a request_id survives a restart: its retry is answered 200 and not stored again."""
        require_once(probe, probe.submit(before.add_body()), before.fact, before.copies)

    return [durability, idempotency_restart]
