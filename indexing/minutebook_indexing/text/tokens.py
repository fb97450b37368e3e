"""One estimate of what a reader model pays for text, whatever its tokenizer."""

import re

IMAGE_TOKENS = 85
_WIDE_RUN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


def count_tokens(text: str) -> int:
    """A token is one Chinese, Japanese or Korean character, or four of any other."""
    wide = 0 if text.isascii() else sum(map(len, _WIDE_RUN.findall(text)))
    return wide + (len(text) - wide + 3) // 4
