"""The fixed-size record that is kept for each passage, so that a signal can score them all without their text.

The store treats a record as opaque bytes. A new field changes the recipe, and needs no migration.
"""

import numpy as np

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
