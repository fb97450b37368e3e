"""Questions about a whole history: one conversation, the first or last of some occasions, or how a matter went."""

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Scores
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import DISTRUSTED, MARGIN, best, standing_out
from minutebook_indexing.search.when import said_when_asked
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.questions import Asks, intent_of

OCCASION = 0.5
"""A passage tells of an occasion if it stands out by this share of what the best does."""
ENDS = 2
"""So many of the earliest or latest are raised, since the very first may only look like one."""
REPLY = 0.6
"""A turn gains this share of its reply's score. A model spells out what its user only hints at."""
SPREAD = 3
"""Times the logarithm of a turn's rank within its session, so that every session is heard."""
REPLIES = 5
DEPTH = 1000


class History(Unit):
    """Serves questions about a conversation, a first or last occasion, a count, or a summary.

    It raises the user's turns of the session that is named, the earliest or latest of the best matches, or the
    user's turns on the topic in every session.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns, asks, of_assistant = memory.columns, query.intent.asks, query.intent.is_about_assistant
        if asks is Asks.FACT:
            return None
        is_said = (columns.by_assistant == of_assistant) & (columns.kind == Kind.PROSE) & (fused > DISTRUSTED)
        is_within = ~query.only.outside(columns) if query.only else np.ones(len(columns), bool)
        is_said &= is_within
        if asks is Asks.SESSION:
            return _session(fused, is_said & _named(query, columns, is_within))
        if asks in (Asks.FIRST, Asks.LATEST):
            return _end(fused, query, memory, is_said)
        is_own = not of_assistant and (asks is Asks.TIMELINE or query.is_first_person)
        return _course(fused, columns, is_said) if is_own else None


def _named(query: Query, columns: Columns, is_within: Mask) -> Mask:
    """Sessions stand in the order in which they began, or for "last", in which they ended."""
    place = query.intent.session
    if place is None:
        return said_when_asked(query, columns)
    numbers = columns.order.argsort()
    in_order = columns.session[numbers[is_within[numbers]]]
    sessions = list(dict.fromkeys((in_order[::-1] if place < 0 else in_order).tolist()))
    index = -place - 1 if place < 0 else place
    named: Mask = columns.session == (sessions[index] if index < len(sessions) else NO_PASSAGE)
    return named


def _session(fused: Scores, is_chosen: Mask) -> Scores:
    """Far above all else. Of a session that is too long to show, the turns that match best are chosen."""
    return np.where(is_chosen, 2 * max(fused.max(), 1) + 1 - 0.99 * fused, 0).astype(np.float32)


def _end(fused: Scores, query: Query, memory: Memory, is_said: Mask) -> Scores:
    columns, gains = memory.columns, np.zeros_like(fused)
    is_told = is_said & ~columns.has(Cue.ASKS) & ~columns.in_trajectory
    numbers = np.flatnonzero(is_told & (fused >= standing_out(fused[is_said], OCCASION)))
    numbers = numbers[columns.order[numbers].argsort()][:: 1 if query.intent.asks is Asks.FIRST else -1][:ENDS]
    # "My first aid course" needs no order: the best match says it in the same words.
    is_literal = intent_of(memory.passages([int(fused.argmax())])[0].text).asks is query.intent.asks
    gains[numbers] = fused.max() - MARGIN * (np.arange(len(numbers)) + (1 if is_literal else -0.5)) - fused[numbers]
    return gains.clip(0)


def _course(fused: Scores, columns: Columns, is_said: Mask) -> Scores:
    """A message counts as its best passage. The user's all stand before a model's, but for its best few."""
    if not len(turns := best(np.where(is_said, fused, -np.inf), DEPTH)):
        return np.zeros_like(fused)
    of_message = np.zeros(columns.message[-1] + 2, np.float32)
    np.maximum.at(of_message, columns.message, fused)
    message, is_model = columns.message[turns], np.append(columns.by_assistant[columns.opens], False)
    own = of_message[message] + REPLY * of_message[message + 1] * is_model[message + 1]
    order = np.lexsort((-own, columns.session[turns]))
    sessions = columns.session[turns[order]]
    own[order] -= SPREAD * np.log1p(np.arange(len(turns)) - np.searchsorted(sessions, sessions))
    scores = fused - (fused.max() - min(own.min(), 0)) * (~columns.in_trajectory & (columns.by_assistant | is_said))
    scores[turns] = own
    scores[best(np.where(columns.by_assistant, scores, -np.inf), REPLIES)] += np.median(own) - min(own.min(), 0)
    return np.asarray(scores - fused, np.float32)
