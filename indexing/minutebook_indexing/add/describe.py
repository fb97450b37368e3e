"""Describes a passage in the record of `data.traits`."""

import hashlib
import math
import re
from contextlib import suppress

import numpy as np

from minutebook_indexing.add.cut import Cut
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.traits import SPEAKER_BYTES, TRAITS
from minutebook_indexing.text.cues import Cue, cues_in, personal
from minutebook_indexing.text.dates.calendar import DAY_MS, Period, moment
from minutebook_indexing.text.dates.named import named_dates
from minutebook_indexing.text.dates.relative import relative_dates
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.tokens import IMAGE_TOKENS, count_tokens

_NUMBER = re.compile(r"(?:0x)?\d[\da-f]*")


def traits_of(cut: Cut, length: int) -> bytes:
    passage = cut.passage
    text = split_label(passage.text)[1] if cut.opens else passage.text
    cues = cues_in(text)
    about: Period | None = None
    if passage.time is not None and cut.kind in (Kind.PROSE, Kind.NOTE):
        today = moment(passage.time).date()
        with suppress(StopIteration):
            _, about = next(relative_dates(passage.text, today))
            cues |= Cue.RELATIVE_DATE
        if about is None and (named := named_dates(text)):
            about = named[0].in_year(today.year)
    picture = passage.image.hex() if passage.image else ""
    record = (
        _hash(passage.session_id),
        int(cut.message_id, 16),
        math.nan if passage.time is None else passage.time / DAY_MS,
        about.days if about else (math.nan, math.nan),
        passage.speaker.encode()[:SPEAKER_BYTES],
        _hash(picture or passage.speaker, *passage.context, text.strip()),
        _hash(picture, _NUMBER.sub("0", text)),
        min(length, 2**16 - 1),
        IMAGE_TOKENS if cut.kind == Kind.IMAGE else count_tokens(passage.text),
        sum(map(count_tokens, passage.context)),
        cues,
        personal(text),
        cut.kind,
        passage.speaker.lower() == "user" or (cut.role.lower() == "user" and passage.speaker.lower() != "assistant"),
        cut.opens,
        cut.continues,
    )
    return np.array(record, TRAITS).tobytes()


def _hash(*texts: str) -> int:
    digest = hashlib.blake2b("\0".join(texts).encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
