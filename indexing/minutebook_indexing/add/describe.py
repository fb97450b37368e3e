"""Describes a passage in the record of `data.traits`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from minutebook_indexing.add.cut import Cut
from minutebook_indexing.data.marks import SETTLED, hidden_in
from minutebook_indexing.data.messages import Note
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.traits import FORGOTTEN, SPEAKER_BYTES, TRAITS, hashed
from minutebook_indexing.meaning.forgetting import requests_to_forget
from minutebook_indexing.text.cues import Cue, cues_in, personal
from minutebook_indexing.text.dates.calendar import DAY_MS, Period, local_time, moment
from minutebook_indexing.text.dates.named import named_dates
from minutebook_indexing.text.dates.relative import relative_dates
from minutebook_indexing.text.gist import GIST_TERMS, gist
from minutebook_indexing.text.speakers import ROLES, role_of, split_label
from minutebook_indexing.text.terms import terms
from minutebook_indexing.text.tokens import IMAGE_TOKENS, count_tokens

_terms_of = lru_cache(maxsize=256)(terms)


def traits_of(cut: Cut, found: Sequence[str], marks: Sequence[Note]) -> bytes:
    """`found` has the passage's terms, and `marks` are its message's."""
    passage, role, quoted = cut.passage, role_of(cut.message.role), cut.quotation
    role = "tool" if cut.kind == Kind.TOOL_RESULT and role == "user" else role
    label, said = split_label(passage.text)
    text = said if (cut.opens and not cut.continues) or label == passage.speaker else passage.text
    cues = cues_in(passage.lead + text) | cut.cues
    may_ask = cut.kind == Kind.PROSE and not quoted and all(mark.producer != SETTLED for mark in marks)
    if Cue.FORGETS in cues and not (may_ask and requests_to_forget(passage)):
        cues ^= Cue.FORGETS
    about: Period | None = None
    if cut.kind in (Kind.PROSE, Kind.NOTE):
        today = None if passage.time is None else moment(local_time(passage.time, cut.message.utc_offset)).date()
        with suppress(StopIteration):
            _, about = next(relative_dates(passage.lead + passage.text, today, quoted))
            cues |= Cue.RELATIVE_DATE
        if about is None and today and (named := named_dates(text)):
            about = named[0].in_year(today.year)
    picture = passage.image.hex() if passage.image else ""
    record = (
        hashed(passage.session_id),
        int(cut.message_id, 16),
        math.nan if passage.time is None else passage.time / DAY_MS,
        cut.message.utc_offset or 0,
        about.days if about else (math.nan, math.nan),
        passage.speaker.encode()[:SPEAKER_BYTES],
        ROLES.index(role) if role in ROLES else 0,
        gist(text, set(found).difference(_terms_of(passage.speaker))) if len(found) <= GIST_TERMS else (0, 0, 0),
        quoted.kind if quoted else 0,
        Period(quoted.day, quoted.day).days[0] if quoted and quoted.day else math.nan,
        hashed(picture or passage.speaker, *passage.context, (passage.lead + text).strip()),
        min(len(found), 2**16 - 1),
        IMAGE_TOKENS if cut.kind == Kind.IMAGE else count_tokens(passage.text),
        sum(map(count_tokens, (*passage.context, passage.lead))),
        cues,
        personal(text),
        cut.kind,
        (passage.speaker.lower() == "user" and role not in ROLES[1:])
        or (role == "user" and passage.speaker.lower() != "assistant"),
        passage.speaker.lower() in ROLES[1:] or role in ROLES[2:] or (role == "assistant" and bool(cut.message.name)),
        cut.opens,
        cut.continues,
        cut.opens_region,
    )
    return np.array(record, TRAITS).tobytes()


def links_of(cut: Cut, marks: Sequence[Note]) -> list[tuple[int, int]]:
    """Those of a note, and the parts of a passage that stay hidden."""
    return [*cut.links, *((start << 32 | end, FORGOTTEN) for start, end in hidden_in(cut.passage, cut.kind, marks))]
