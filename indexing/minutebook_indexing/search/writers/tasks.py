"""Writes a past task as one item: its title, its files, the edits that stood, their check, and the closing words."""

import difflib
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.results import Ranking
from minutebook_indexing.meaning.work import Change, Step, check_of, standing
from minutebook_indexing.search.lasting import lasting
from minutebook_indexing.search.scales import best
from minutebook_indexing.text.edits import Edit, call_in
from minutebook_indexing.text.quoting import quoted
from minutebook_indexing.text.tokens import count_tokens

TASKS = 12
"""For work to do, an agent does better with a few short accounts than with all that is related."""
WHOLE_TOKENS = 2000
"""No account is longer, by the limits on its parts."""
EDIT_TOKENS = 700
"""Edits are shown whole, as far as this goes."""
FURTHER_TOKENS = 150
"""Tests and new files follow the edits to the code only while all of them are within this."""
ASKED_TOKENS, CLOSING_TOKENS = 200, 60
COMMAND_TOKENS = 40
OUTCOME_LINES, LINE_CHARS = 2, 160
MOST_FILES = 8
MOST_EVENTS = 4000
"""Of a session, the last so many tool calls and results are read."""
OPEN_FILE = "(the open file)"

_IS_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)(?:[/_.-]|$)")
_RESULT = re.compile(r"\A[^\n\[]{0,60}\[tool_result\b(?P<id>[^\]\n]*)\]\s*")
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_VERDICT = re.compile(r"\b(?:passed|failed|ok|errors?|fail|pass|success\w*|ran \d+|exit code)\b", re.IGNORECASE)


class Told(NamedTuple):
    lines: list[str]
    numbers: list[int]
    """Of the passages that the lines come from."""


class _Event(NamedTuple):
    numbers: list[int]
    kind: int


class _Work(NamedTuple):
    """What was done in one session. A later task may rework or undo the edits of an earlier one."""

    steps: list[Step]
    results: dict[int, list[int]]
    changes: list[Change]


def best_tasks(ranking: Ranking) -> list[int]:
    """The statements of tasks, if the signal `tasks` took the query for work to do."""
    if "tasks" not in ranking.shares:
        return []
    # A statement that has lost a sentence to a filter is of the same task, and must not fall behind the others.
    scores = ranking.scores - ranking.shares.get("filters", 0)
    return list(best(np.where(ranking.shares["tasks"] > 0, scores, -np.inf), TASKS).tolist())


def told(head: int, asked: str, memory: Memory, budget: int) -> Told:
    """All but its header. Each line of stored text is indented or marked, so that none passes for one of ours."""
    session = memory.columns.session
    return lasting(_told, memory, head, int((session == session[head]).sum()), asked, min(budget, WHOLE_TOKENS))


def _told(memory: Memory, head: int, session_size: int, asked: str, budget: int) -> Told:
    columns = memory.columns
    work = lasting(_work, memory, int(columns.openers[columns.session[head]]), session_size)
    results = work.results
    changes = [it for it in work.changes if any(columns.task[place] == head for place in it.places)]
    ending = Told([], [head, *(it.places[-1] for it in changes)])
    tasks = set(columns.task[ending.numbers].tolist())
    if changes and (check := check_of([it for it in work.steps if columns.task[it.place] in tasks], changes)):
        command = _start(" ".join(check.call.command.split()), COMMAND_TOKENS)
        ending.lines.extend([f"Checked by: {quoted(command)}", *_outcome(results.get(check.place, []), memory)])
        ending.numbers.append(check.place)
    if len(closing := np.flatnonzero(columns.closes & (columns.task == head))):
        words = " ".join(_FENCE.sub("", memory.passages([int(closing[0])])[0].text).split())
        ending.lines.extend([f"Closing words: {quoted(_start(words, CLOSING_TOKENS))}"] * bool(words))
        ending.numbers.append(int(closing[0]))
    opening = [f"Asked: {quoted(_start(asked, min(ASKED_TOKENS, max(budget // 4, 8))))}"] * bool(asked)
    room = min(EDIT_TOKENS, budget - sum(count_tokens(line) + 1 for line in (*opening, *ending.lines)))
    return Told([*opening, *_changed(changes, room), *ending.lines], list(dict.fromkeys(ending.numbers)))


def _work(memory: Memory, opener: int, session_size: int) -> _Work:
    steps, results = _steps(_events(int(memory.columns.session[opener]), memory), memory)
    return _Work(steps, results, standing(steps))


def _events(session: int, memory: Memory) -> list[_Event]:
    columns, events = memory.columns, list[_Event]()
    numbers = np.flatnonzero((columns.session == session) & columns.is_tool)
    for number, kind, opens in zip(
        numbers.tolist(), columns.kind[numbers].tolist(), columns.traits["opens_event"][numbers].tolist(), strict=True
    ):
        if opens or not events:
            events.append(_Event([], kind))
        events[-1].numbers.append(number)
    return events[-MOST_EVENTS:]


def _steps(events: Sequence[_Event], memory: Memory) -> tuple[list[Step], dict[int, list[int]]]:
    """With the passages of each one's result. Results come in the order of their calls, unless they have its id."""
    read = [number for it in events for number in (it.numbers[:1] if it.kind == Kind.TOOL_RESULT else it.numbers)]
    texts = {number: passage.text for number, passage in zip(read, memory.passages(read), strict=True)}
    results: dict[int, list[int]] = {}
    waiting: deque[int] = deque()
    for before, (numbers, kind) in zip([None, *events], events, strict=False):
        if kind != Kind.TOOL_RESULT:
            if before and before.kind == Kind.TOOL_RESULT and kind == Kind.TOOL_USE:
                waiting.clear()  # A call whose result was not kept.
            waiting.append(numbers[0])
        elif waiting:
            mark = _RESULT.match(texts[numbers[0]])
            ending = f" {mark['id'].split()[-1]}]" if mark and mark["id"].strip() else "\0"
            waiting.remove(call := next((it for it in waiting if ending in texts[it][:200]), waiting[0]))
            results[call] = numbers
    calls = (
        (it.numbers[0], "".join(map(texts.__getitem__, it.numbers))) for it in events if it.kind != Kind.TOOL_RESULT
    )
    return [Step(at, call_in(text), texts[results[at][0]] if at in results else "") for at, text in calls], results


def _changed(changes: Sequence[Change], room: int) -> Iterator[str]:
    """The code that was there comes first, then tests, and then new files."""
    edits = sorted((it.edit for it in changes), key=lambda it: (it.old is None, _is_test(it)))
    paths = list(dict.fromkeys(it.path or OPEN_FILE for it in edits))
    if not paths:
        return
    folder = os.path.commonprefix(paths).rpartition("/")[0] + "/" if len(paths) > 1 else "/"  # noqa: RUF071
    names = {path: " ".join(path.removeprefix(folder if len(folder) > 1 else "").split()) for path in paths}
    more = f" and {len(paths) - MOST_FILES} more" * (len(paths) > MOST_FILES)
    yield (
        files := quoted(
            f"Files{f' in {folder}' * (len(folder) > 1)}: {', '.join(list(names.values())[:MOST_FILES])}{more}"
        )
    )
    spent, last, first = count_tokens(files), paths[0] * (len(paths) == 1), edits[0]
    for edit in edits:
        is_further = (edit.old is None, _is_test(edit)) != (first.old is None, _is_test(first))
        path = edit.path or OPEN_FILE
        lines = [f"--- {names[path]}"] * (path != last) + list(_difference(edit))
        costs = np.cumsum([count_tokens(line) + 1 for line in lines]) + spent
        if len(costs) and costs[-1] > (min(room, FURTHER_TOKENS) if is_further else room):
            yield from (line for line, cost in zip(lines, costs, strict=True) if edit is first and cost <= room)
            yield "(Further changes are left out.)"
            return
        yield from map(quoted, lines)
        spent, last = costs[-1] if len(costs) else spent, path


def _difference(edit: Edit) -> Iterator[str]:
    """Old lines under a minus and new ones under a plus, with a line around them."""
    old, new = ((it or "").splitlines()[:2000] for it in (edit.old, edit.new))
    lines = list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]
    return ("@@" if line.startswith("@@") else line for line in lines if line.strip())


def _outcome(numbers: list[int], memory: Memory) -> Iterator[str]:
    """Its status, and its last lines that give a verdict, or else its very last."""
    text = "\n".join(it.text for it in memory.passages(sorted({*numbers[:1], *numbers[-3:]})))
    lines = [line.strip() for line in _RESULT.sub("", text).splitlines() if any(map(str.isalnum, line))]
    status = [line for line in lines[:1] if line.lower().startswith("exit code")]
    verdicts = list(filter(_VERDICT.search, lines[len(status) :])) or lines[len(status) :]
    return (f"  {quoted(line[:LINE_CHARS])}" for line in (*status, *verdicts[-OUTCOME_LINES:]))


def _is_test(edit: Edit) -> bool:
    return bool(_IS_TEST.search(edit.path))


def _start(text: str, tokens: int) -> str:
    """So many tokens of a line, up to a word's end."""
    if (cost := count_tokens(text := text[: 8 * tokens])) <= tokens:
        return text
    kept = text[: len(text) * tokens // cost]
    return f"{kept[:-20]}{kept[-20:].rsplit(' ', 1)[0]} …"
