"""The fixed-size record that is kept for each passage, so that a signal can score them all without their text.

The store treats a record as opaque bytes. Adding a field takes `minutebook reindex`, and no migration.
"""

import hashlib
import math
import re
from contextlib import suppress

import numpy as np

from minutebook_indexing.cues import Cue, cues_in, personal
from minutebook_indexing.dates.calendar import DAY_MS, Period, moment
from minutebook_indexing.dates.named import named_dates
from minutebook_indexing.dates.relative import relative_dates
from minutebook_indexing.passages import Cut, Kind
from minutebook_indexing.speakers import split_label
from minutebook_indexing.tokens import IMAGE_TOKENS, count_tokens

SPEAKER_BYTES = 32
TRAITS = np.dtype(
    [
        ("session", "<i8"),
        ("day", "<f8"),  # when it was said, in days since 1970; NaN if undated
        ("about", "<f4", 2),  # the first and last day that it speaks of; NaN if it names none
        ("speaker", f"S{SPEAKER_BYTES}"),
        ("wording", "<i8"),  # equal for passages with the same speaker and text
        ("shape", "<i8"),  # equal for passages that differ only in their numbers
        ("length", "<u2"),  # in terms
        ("tokens", "<u2"),
        ("cues", "<u2"),
        ("personal", "<f2"),
        ("kind", "u1"),
        ("by_user", "?"),
        ("opens", "?"),
        ("continues", "?"),
    ]
)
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
        math.nan if passage.time is None else passage.time / DAY_MS,
        about.days if about else (math.nan, math.nan),
        passage.speaker.encode()[:SPEAKER_BYTES],
        _hash(picture or passage.speaker, text.strip()),
        _hash(picture, _NUMBER.sub("0", text)),
        length,
        IMAGE_TOKENS if cut.kind == Kind.IMAGE else count_tokens(passage.text),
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
