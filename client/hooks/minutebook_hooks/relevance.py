"""Whether a result bears on a prompt. A Search returns its best passages even if none does."""

from __future__ import annotations

import re
from collections.abc import Mapping

ENOUGH = 4
"""So many shared words show a shared subject, however long the prompt."""
SHARE = 0.5
"""Two or three do if they are this much of the prompt's."""
CLOSE = 4.0
"""One does if `dense` gives this much. That is relative to the user's other passages, so alone it shows nothing."""
RULE = 7.0
"""None is needed with this much from `rules`: a lasting rule that prescribes a value, or names what is asked for."""
_STEM_LETTERS = 6
_LEAD_CHARACTERS = 200

# Words of grammar, and those with which anyone asks a coding agent for anything.
_EMPTY = """
a about above across actually add after again ago ahead all already also always am an and another any anything are
aren as ask assistant at back be because been before being better both but by call can cannot change check code come
consider continue could couldn did didn different do does doesn doing don done down each earlier else ensure even ever
every explain far few file find fine first fix follow for from function get give given go going good got great had has
have he hello help her here hey hi him his how i if in include instead into is isn it its just keep kind know last
later let like ll long look lot made make many may maybe me mean might more most much must my need new next nice no
not now of off ok okay on once one only or other our out over please proceed provide put re really recommend remember
right run said same say see she should show so some something sound start still such suggest sure take tell than thank
that the their them then there these they thing think this those though through time to too try until up us use user
using ve very want was wasn way we well were what when where whether which while who why will with without won work
would write yeah yes yet you your
"""
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{2,}})")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)([^\W\d])\1$")
_NAME = re.compile(r"(?<![\w./-])(?=[\w./-]{5})(?=[\w./-]*?(?:\w[_./]\w|[a-z][A-Z]|[A-Za-z]-?\d))[\w./-]*\w", re.ASCII)
_HEADER = re.compile(r"(?m)^\[[^\]\n]*\]$")


class Topic:
    """What a prompt is about. False if it names nothing, as in "yes, go ahead"."""

    def __init__(self, prompt: str) -> None:
        self._terms = _terms(prompt) - _EMPTY_TERMS
        self._names = set(_NAME.findall(prompt))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def borne_on_by(self, text: str, signals: Mapping[str, float]) -> bool:
        """`signals` is the result's `explain`. Without it, as from another server, the words alone decide."""
        shared = len(self._terms & _terms(_HEADER.sub("", text)))
        return (
            shared >= min(ENOUGH, max(2, SHARE * len(self._terms)), len(self._terms))
            or any(name in text for name in self._names)
            or (shared > 0 and signals.get("dense", 0) >= CLOSE)
            or signals.get("rules", 0) >= RULE
        )

    def excerpt(self, text: str, characters: int) -> str:
        """The stretch of a long text that has most of the prompt's words, cut between words where it has spaces."""
        if len(text) <= characters:
            return text
        starts = [*range(0, len(text) - characters, _LEAD_CHARACTERS), len(text) - characters]
        start = max(starts, key=lambda at: len(self._terms & _terms(text[at : at + characters])))
        kept = text[start : start + characters]
        if start:
            kept = "… " + re.sub(r"^\S{0,30}\s+", "", kept)
        return kept if start == starts[-1] else re.sub(r"\s+\S{0,30}$", "", kept) + " …"


def _terms(text: str) -> set[str]:
    """Rough stems, or pairs of characters where a script has no spaces. The server has done the fine work."""
    return {pair or _stem(word) for pair, word in set(_WORD.findall(_HUMP.sub(" ", text).casefold()))}


def _stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:_STEM_LETTERS]


_EMPTY_TERMS = set(map(_stem, _EMPTY.split()))
