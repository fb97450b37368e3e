"""Which statements of one slot replace which."""

from dataclasses import dataclass, field
from functools import cached_property

from minutebook_indexing import Holds, Passage, Statement, named_dates, number_terms, opening_label, terms

COMPARED = 20
"""A statement is compared with this many of the latest that still stand."""
NEXT_TURN = 2


@dataclass(eq=False)
class Said:
    """A statement, and what is known of its passage."""

    statement: Statement
    number: int
    passage: Passage
    order: int
    document: int
    day: float
    owner: int | None
    """The speaker whom it is about, if it says "I" or "you"."""
    by_assistant: bool
    in_trajectory: bool
    opens: bool
    """Whether its passage is the first of its session."""

    @cached_property
    def value(self) -> frozenset[str]:
        text = self.statement.value
        return (
            frozenset(number_terms(text) or terms(text))
            if text[:1].isdigit() and " " not in text
            else frozenset(terms(text))
        )

    @cached_property
    def begins(self) -> float:
        """The day from which it holds, as far as is known."""
        dates = (
            [it.in_year(0) for it in named_dates(f"in {self.statement.since.split(maxsplit=1)[-1]}") if it.year]
            if self.statement.since
            else []
        )
        return dates[0].days[0] if dates and dates[0] else self.day


@dataclass
class Succession:
    replaced: dict[Said, Said] = field(default_factory=dict)
    """Each with the statement that ended it."""
    rivals: list[Said] = field(default_factory=list)
    """Those that stand, though another that stands may contradict them."""

    def last(self, said: Said) -> Said:
        while said in self.replaced:
            said = self.replaced[said]
        return said


def succession(stated: list[Said]) -> Succession:
    found, standing, doubted = Succession(), list[Said](), set[Said]()
    for new in sorted(stated, key=lambda it: (it.order, it.statement.start)):
        for old in standing[-COMPARED:]:
            if _conflict(old, new):
                if _replaces(new, old):
                    found.replaced[old] = new
                    standing.remove(old)
                elif new.statement.holds != Holds.SEVERAL and not _are_rows(old, new):
                    doubted |= {old, new}
        standing.append(new)
    found.rivals = [it for it in standing if it in doubted]
    return found


def _conflict(old: Said, new: Said) -> bool:
    if old.owner != new.owner and (None not in (old.owner, new.owner) or old.passage.speaker != new.passage.speaker):
        return False
    # "Lyon, France" says more of "Lyon", unless it comes as a correction.
    is_same = old.value == new.value or (
        (old.value <= new.value or new.value <= old.value) and not (new.statement.cued and not new.statement.denied)
    )
    if old.statement.denied or new.statement.denied:
        return is_same and old.statement.denied != new.statement.denied
    return not is_same


def _replaces(new: Said, old: Said) -> bool:
    statement = new.statement
    if (new.by_assistant and not old.by_assistant) or new.begins < old.begins - 1:
        return False
    if statement.cued:
        return True
    if statement.denied or old.statement.denied or new.by_assistant or new.in_trajectory or _are_rows(old, new):
        return False
    if not old.by_assistant and (old.passage.speaker != new.passage.speaker or old.owner != new.owner):
        return False
    if old.number == new.number and "\n" not in new.passage.text[old.statement.end : statement.start]:
        return False  # in one breath, both are meant
    if statement.vague and not statement.listed and not _is_one_matter(old, new):
        return False
    holds = min(statement.holds, old.statement.holds)
    return holds == Holds.ONE or (holds == Holds.UNSURE and statement.listed and old.statement.listed)


def _is_one_matter(old: Said, new: Said) -> bool:
    """Whether nothing was said that could make "my budget" mean two things."""
    is_soon = old.passage.session_id == new.passage.session_id and new.order - old.order <= NEXT_TURN
    return is_soon or all(it.opens and it.statement.start <= len(opening_label(it.passage.text)) for it in (old, new))


def _are_rows(old: Said, new: Said) -> bool:
    """Records of one message are rows of a table, unless they are triples."""
    is_record = new.passage.text[new.statement.start] in '{"'
    return is_record and old.document == new.document and not new.statement.listed
