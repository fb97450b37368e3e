"""Agents' work: sessions in which a task is followed by tool calls. On conversations these signals say nothing."""

import re

import numpy as np

from minutebook_indexing import MARGIN, Columns, Cue, Kind, Memory, Numbers, Query, Scores, Unit, best

MAX_NOISE = 2
"""An error that recurs a thousand times must still be found when it is asked for."""
SPREAD_DEPTH = 400
FIX_PLACES = (3, 20, 40)
"""The fixes of the three best trajectories are raised to these places: the first at once, the others in due course."""
LIKE_TASK_PLACE = 10
"""Where the hit is only a task like this one, its fix cures something else, and other such tasks come first."""
MAX_STEPS = 20

_STEPS = re.compile(r"\b(?:step|turn)s? #?(\d{1,6}(?:(?:, | ?[-–] ?|,? (?:and|to|through) )(?:step )?\d{1,6})*)", re.I)
_RANGE = re.compile(r"(\d+)(?:(?: ?[-–] ?| to | through )(?:step )?(\d+))?", re.IGNORECASE)


class Noise(Unit):
    """Lowers an agent's output that repeats with only its numbers changed.

    Minus the log of how often a passage recurs with only its numbers changed, as progress lines and banners do.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns

        def noise() -> Scores:
            _, shape, counts = np.unique(columns.traits["shape"], return_inverse=True, return_counts=True)
            return -np.minimum(np.log(counts[shape]), MAX_NOISE).astype(np.float32) * columns.in_trajectory

        return memory.remember("noise", noise) if columns.has_trajectories else None


class Tasks(Unit):
    """Raises the message that gave an agent its task.

    1 for the statement of a task, the best summary that a trajectory has.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns

        def tasks() -> Scores:
            numbers = np.arange(len(columns))
            return np.array((columns.task_of(numbers) == numbers) & columns.in_trajectory, np.float32)

        return memory.remember("tasks", tasks) if columns.has_trajectories else None


class Spread(Unit):
    """Lowers each further passage from the same task of an agent.

    Minus the log of a passage's rank within its trajectory, so that one long task does not fill the results.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        if not columns.has_trajectories:
            return None
        top = best(fused, SPREAD_DEPTH)
        top = top[np.argsort(columns.session[top], kind="stable")]
        sessions = columns.session[top]
        ahead = np.bincount(sessions, minlength=columns.session.max() + 1)[columns.session]
        ahead[top] = np.arange(len(top)) - np.searchsorted(sessions, sessions)
        return -np.log1p(ahead, dtype=np.float32) * columns.in_trajectory


class Fixes(Unit):
    """Raises the edit and the closing words that follow a match in an agent's task.

    A query matches the complaint, and what helps is the cure. At weight 1, a fix ranks soon after its hit.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        if not columns.has_trajectories:
            return None
        top = best(fused, SPREAD_DEPTH)
        hits = top[np.sort(np.unique(columns.session[top], return_index=True)[1])]
        gains = np.zeros_like(fused)
        for hit, place in zip(hits.tolist(), FIX_PLACES, strict=False):
            if columns.in_trajectory[hit]:
                fixes = _fixes_of(hit, columns)
                depth = max(place, LIKE_TASK_PLACE) if _states_task(hit, columns) else place
                ceiling = min(fused[hit], fused[top[: depth + 1][-1]])
                gains[fixes] = (ceiling - MARGIN * np.arange(1, len(fixes) + 1) - fused[fixes]).clip(0)
        return gains


def _fixes_of(hit: int, columns: Columns) -> Numbers:
    """The edit that follows an error, or a task's last edit; and the agent's closing words."""
    session = np.flatnonzero(columns.session == columns.session[hit])
    by_agent = session[~columns.traits["by_user"][session] & (columns.kind[session] != Kind.TOOL_RESULT)]
    edits = by_agent[columns.has(Cue.EDITS)[by_agent]]
    later = edits[edits >= hit]
    edit = later[:1] if len(later) and not _states_task(hit, columns) else edits[-1:]
    said = by_agent[(columns.kind[by_agent] == Kind.PROSE) & ~columns.traits["continues"][by_agent]]
    return np.concatenate([edit, said[-1:]])


def _states_task(number: int, columns: Columns) -> bool:
    return bool(columns.message[number] == columns.message[columns.task_of(np.array([number]))[0]])


class Steps(Unit):
    """Raises a step that the question names by number, such as "step 14".

    1 for the start of a step that the question names by number ("Step 14", "steps 3 to 5"); less for its rest.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        ranges = (span for named in _STEPS.findall(query.question) for span in _RANGE.findall(named))
        numbers = [n for first, last in ranges for n in range(int(first), int(last or first) + 1)[:MAX_STEPS]]
        if not numbers:
            return None
        columns = memory.columns
        scores, opens_step = np.zeros(len(columns), np.float32), columns.has(Cue.STEP)
        for found in memory.postings(f"{word} {n}" for n in numbers[:MAX_STEPS] for word in ("step", "turn")).values():
            here, share = found.passages[opens_step[found.passages]], 1.0
            while len(here) and share > 1 / MAX_STEPS:
                scores[here] = scores[here].clip(share)
                here, share = here[here + 1 < len(columns)] + 1, share / 2
                here = here[columns.traits["continues"][here]]
        return scores
