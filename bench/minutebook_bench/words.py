"""The bench's own idea of a word and a token. It owes nothing to any server under measurement."""

import re

from minutebook_common.contract import Json

# A result's content, as it came.
Shown = str | list[Json]

IMAGE_TOKENS = 85
_CHARACTERS_A_TOKEN = 4
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WIDE = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words(text: str) -> list[str]:
    """Runs of letters and digits, and each Chinese, Japanese or Korean character."""
    return _WORD.findall(text)


def spaced(text: str) -> str:
    """Its case-folded words, each between spaces, so that `in` finds whole words in order."""
    return f" {' '.join(words(text.casefold()))} "


def tokens(text: str) -> float:
    """A token is one Chinese, Japanese or Korean character, or four of any other."""
    narrow = len(text if text.isascii() else WIDE.sub("", text))
    return len(text) - narrow + narrow / _CHARACTERS_A_TOKEN


def flatten(content: Shown) -> str:
    """The text, with blank space of an image's cost in place of each image."""
    if isinstance(content, str):
        return content
    blank = " " * (IMAGE_TOKENS * _CHARACTERS_A_TOKEN)
    return "\n".join(str(part.get("text", "")) if part.get("type") == "text" else blank for part in content)


def cost(text: str) -> float:
    """What one result takes from a budget, with a token for the break after it."""
    return tokens(text) + 1


def budget_label(tokens: int) -> str:
    return f"{tokens // 1000}k" if tokens % 1000 == 0 else str(tokens)
