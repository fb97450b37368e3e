"""The fixed-size record that is kept for each passage, so that a signal can score them all without their text.

The store treats a record as opaque bytes. A new field changes the recipe, and needs no migration.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

SPEAKER_BYTES = 32
FIELDS = {
    "session": ("<i8", "Equal for the passages of one session."),
    "message_id": ("<u8", "Its message's id, as a number."),
    "day": ("<f8", "When it was said, in days since 1970; NaN if undated."),
    "utc_offset": ("<i2", "How many minutes its speaker's clock was ahead of UTC."),
    "about": ("(2,)<f4", "The first and last day that it speaks of; NaN if it names none."),
    "speaker": (f"S{SPEAKER_BYTES}", "Its speaker's label or role, in UTF-8."),
    "role": ("u1", "1 if its message's role is assistant, 2 for system, 3 for tool, and otherwise 0."),
    "gist": ("(3,)<u8", "Its `gist`, or zeros if it has over 24 terms."),
    "quoting": ("u1", "Not 0 if it begins inside quoted or forwarded words."),
    "quoted_day": ("<f4", "The day of those words, in days since 1970; NaN if it is not stated."),
    "wording": ("<i8", "Equal for passages with the same speaker, context and text."),
    "length": ("<u2", "How many terms it has."),
    "tokens": ("<u2", "What its text costs a reader."),
    "context_tokens": ("<u2", "What its context and lead cost."),
    "cues": ("<u2", "Its `Cue` flags."),
    "personal": ("<f2", 'From -1 for a text that is all about "you" to 1 for one that is all about "I".'),
    "kind": ("u1", "Its `Kind`."),
    "by_user": ("?", "Whether the user said it."),
    "by_assistant": ("?", "Whether a model, a system prompt or a tool said it."),
    "opens": ("?", "Whether it is the first passage of its message."),
    "continues": ("?", "Whether its text goes on from the passage before it, even in another message."),
    "opens_event": ("?", "Whether it is the first of a tool's call or result, of a turn, or of a pasted block."),
}
TRAITS = np.dtype([(name, kind) for name, (kind, _) in FIELDS.items()])
LINK = np.dtype([("passage", "<i4"), ("target", "<u8"), ("kind", "u1")])
"""A passage has any number of these beside its record."""
CITES, REPLACES, FORGOTTEN, IS_NOTE, SUPERSEDES, OF_KIND, NEAREST = range(7)
"""The kinds of link. A target is a message's id, a start and an end, a note's id, the hash of a note's kind, or how
many passages back a note's message says most of it."""


def pack_links(passage: int, links: Iterable[tuple[int, int]]) -> bytes:
    """Given the target and the kind of each."""
    return np.array([(passage, *link) for link in links], LINK).tobytes()


def hashed(*texts: str) -> int:
    """What stands for them in a record."""
    digest = hashlib.blake2b("\0".join(texts).encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
