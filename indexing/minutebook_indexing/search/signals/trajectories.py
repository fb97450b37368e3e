"""Agents' work: sessions in which a task is followed by tool calls. On conversations these signals say nothing."""

import re

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import best
from minutebook_indexing.text.cues import Cue

SPREAD_DEPTH = 400
MAX_STEPS = 20

_STEPS = re.compile(r"\b(?:step|turn)s? #?(\d{1,6}(?:(?:, | ?[-–] ?|,? (?:and|to|through) )(?:step )?\d{1,6})*)", re.I)
_RANGE = re.compile(r"(\d+)(?:(?: ?[-–] ?| to | through )(?:step )?(\d+))?", re.IGNORECASE)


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
