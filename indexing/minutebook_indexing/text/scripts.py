"""How much of a text is in the scripts that an embedder reads."""

from functools import cache

import regex

_LETTER = regex.compile(r"\p{L}")
_WIDE_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
LEGIBLE = 0.25
"""Text with less than this share in the embedder's scripts is not embedded: its vector would be costly noise."""
FOREIGN = 0.3
"""An embedder that reads only Latin was trained on English. In another language its vectors count for this much."""
LETTERS_A_WIDE_ONE = 3
"""A Chinese character says about as much as this many letters of an alphabet."""


def legible(text: str, scripts: tuple[str, ...]) -> float:
    """The share of a text that is in one of the scripts."""
    if not scripts or (text.isascii() and "Latin" in scripts):
        return 1

    def size(letters: str) -> int:
        return len(letters) + (LETTERS_A_WIDE_ONE - 1) * len(_WIDE_LETTER.findall(letters))

    letters = "".join(_LETTER.findall(text))
    return size("".join(script_pattern(scripts).findall(letters))) / size(letters) if letters else 1


@cache
def script_pattern(scripts: tuple[str, ...]) -> regex.Pattern[str]:
    return regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts))
