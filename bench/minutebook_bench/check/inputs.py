"""Checks that the text of a real run gets in and can be found again."""

import re

from minutebook_bench.check.exchange import Breach
from minutebook_bench.check.findings import advised, required
from minutebook_bench.check.probe import Probe, said
from minutebook_bench.check.prose import LONGEST_QUERY, MESSAGE_CHARACTERS
from minutebook_common.contract import ADD_MESSAGES

TRAJECTORY_CHARACTERS = 3 * 2**20
_SEARCH_SYNTAX = (
    'What\'s the "best" way (if any) to say C++ & C#: a-b, 50%, x*?',
    'She wrote "AND NOT (near OR',
    "path\\to\\file_[1].txt {x} $HOME ^start <b> ~ |",
    "???",
    "🙂",
)


@required
def missing_timestamps(probe: Probe) -> None:
    """timestamp is optional, for a whole Add or for some of its messages."""
    user, (first, second, third) = probe.new_id(), probe.prose.facts(3)
    probe.find(probe.add(user, [{"role": "user", "content": first.sentence}]), first)
    mixed = probe.add(user, [said(second.sentence), {"role": "user", "content": third.sentence}])
    probe.find(mixed, second)
    probe.find(mixed, third)


@required
def options(probe: Probe) -> None:
    """options may be a list of choices, empty, null or absent. The choices must not drown the question."""
    fact = probe.prose.fact()
    added = probe.tell(probe.new_id(), fact)
    for choices in (["A. Yes, in April", "B. No, in winter", "C. It was sold", "D. Not stated"], [], None):
        probe.find(added, fact, options=choices)


@required
def punctuation(probe: Probe) -> None:
    """A query is plain text. Quotes, brackets and operators in it are not search syntax."""
    user = probe.new_id()
    probe.add(user, [said(text) for text in _SEARCH_SYNTAX])
    for query in _SEARCH_SYNTAX:
        probe.search(user, query)


@required
def chinese(probe: Probe) -> None:
    """Text in any script is accepted, and comes back unharmed."""
    fact = probe.prose.chinese_fact()
    added = probe.add(probe.new_id(), [said(fact.sentence)])
    found = probe.find(added, fact)
    # What UTF-8 looks like when it is escaped twice, read as Latin-1, or forced into ASCII.
    if any(re.search(r"\\u[0-9a-f]{4}|[äåæçè][^\x00-\x7f]|\?{3}|\ufffd", text) for text in found.texts):
        raise Breach("The Chinese text came back garbled.", added, found)


@advised
def chinese_search(probe: Probe) -> None:
    """A Chinese question finds a Chinese message. Much of a run is Chinese, which has no spaces to split words at."""
    added = probe.add(probe.new_id(), [said("我上个月在成都领养了一只橘猫，给它起名叫年糕。")])
    found = probe.search(added.body["user_id"], "我在成都领养的橘猫叫什么名字？")
    if not found.items:
        raise Breach("The question found nothing.", added, found)


@advised
def long_messages(probe: Probe) -> None:
    """An Add holds up to 20 messages or 2,000 words, and a message up to 8,000 characters, cut mid-word."""
    user, (last, tail) = probe.new_id(), probe.prose.facts(2)
    full = [said(f"Ana: {probe.prose.english(420)}") for _ in range(ADD_MESSAGES - 1)]
    probe.find(probe.add(user, [*full, said(last.sentence)]), last)
    text = f"{probe.prose.english(MESSAGE_CHARACTERS)} {tail.sentence} It was wonderf"[-MESSAGE_CHARACTERS:]
    probe.find(probe.add(user, [said(text)]), tail)


@advised
def long_query(probe: Probe) -> None:
    """A query reaches 185,000 characters, with the question near its end."""
    fact = probe.prose.fact()
    query = f"{probe.prose.code(LONGEST_QUERY // 2)}\n{probe.prose.chinese(LONGEST_QUERY // 2)}\n\n{fact.sentence}"
    probe.find(probe.tell(probe.new_id(), fact), fact, query[-LONGEST_QUERY:])


@advised
def control_characters(probe: Probe) -> None:
    """Logs and text cut mid-character hold NUL, escape codes and half of a surrogate pair. A refusal ends the run."""
    for odd in ("\x1b[31m\r\n\t", "\x00", "\ud83d"):
        fact = probe.prose.fact()
        text = f"{fact.sentence} {odd} Then I went home."
        probe.find(probe.add(probe.new_id(), [said(text)]), fact, text)


@advised
def lenient_validation(probe: Probe) -> None:
    """One odd message does not cost the Add. A 4xx is final, and strict validation has ended runs."""
    oddities = {
        "a blank message": said(" "),
        'the role "system"': said("Be brief.", "system"),
        "a null timestamp": said("Good morning.") | {"timestamp": None},
        "an unknown field": said("Good morning.") | {"name": "Ana"},
    }
    for oddity, message in oddities.items():
        fact = probe.prose.fact()
        try:
            found = probe.find(probe.add(probe.new_id(), [said(fact.sentence), message]), fact)
        except Breach as breach:
            raise Breach(f"With {oddity}: {breach}", *breach.evidence) from breach
        if not all(text.strip() for text in found.texts):
            raise Breach(f"With {oddity}: an item has empty content, which fails the contract.", found)


@required
def trajectory(probe: Probe) -> None:
    """A Coding Add is a whole trajectory of thoughts, tool calls and their results. The query is an issue's text."""
    fact = probe.prose.fact()
    added = probe.add(probe.new_id(), [*probe.prose.trajectory(20_000), said(fact.sentence)])
    probe.find(added, fact, f"{fact.sentence}\n\nTraceback (most recent call last):\n```\n{probe.prose.code(1)}```")


@advised
def large_trajectory(probe: Probe) -> None:
    """A Coding Add reaches several MiB and hundreds of messages."""
    fact = probe.prose.fact()
    # Mostly padding: this tests limits on size, and as much real text would keep a model busy for minutes.
    screens = [
        said(f"[tool_result] {number} tests passed".ljust(MESSAGE_CHARACTERS))
        for number in range(TRAJECTORY_CHARACTERS // MESSAGE_CHARACTERS)
    ]
    probe.find(probe.add(probe.new_id(), [*screens, said(fact.sentence)]), fact)
