"""Whether a result bears on a prompt, for a server that cannot judge and returns its best even if none does."""

from __future__ import annotations

import re
import unicodedata

_SYLLABIC = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_THAI = r"\u0e00-\u0eff"
# Where spaces do not mark off words, each run of a word's usual length is one. Shorter words are mostly grammar.
_WORD = re.compile(rf"(?=([{_SYLLABIC}]{{2}}|[{_THAI}]{{4}}))|([^ {_SYLLABIC}{_THAI}]{{4,}})")


def shares_words(prompt: str, text: str) -> bool:
    """Whether the text has most of the prompt's words. Each counts by its length, since long words say more."""
    asked = _words(prompt)
    return 2 * sum(map(len, asked & _words(text))) > sum(map(len, asked))


def _words(text: str) -> set[str]:
    """Of letters, numbers and marks: to `\\w`, a vowel sign is no part of a word."""
    breaks = {ord(each): " " for each in set(text) if unicodedata.category(each)[0] not in "LMN"}
    return {run or word for run, word in _WORD.findall(text.translate(breaks).casefold())}
