"""Keeps stored text from passing for a mark of ours: a header, a speaker, a gap or the label of derived text."""

import re
import unicodedata

import regex

from minutebook_indexing.text.speakers import split_label

QUOTE = "> "

_UNSEEN = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}*]")
_LINE = re.compile(
    r"\[(?:\w{0,9},? ?\d|undated)[^\]]{0,200}\]|…|\.\.\.\s*$|(?:user|assistant|system|tool) ?:", re.IGNORECASE
)
_INLINE = regex.compile(rf"(?i)[\[［](?=(?>\s|{_UNSEEN.pattern})*+(?:derived|machine-read|summary|also:|image[\]］]))")


def quoted(text: str, opens_a_line: bool = False) -> str:
    """Stored text, written so that none of it passes for a header, a speaker or a label. Most text stays as it is.

    If one line could pass, all are quoted, so that code keeps its shape. The first is, only if it `opens_a_line`.
    """
    text = _INLINE.sub(r"\\\g<0>", text) if "[" in text or "［" in text else text
    first, *others = text.splitlines(keepends=True) or [""]
    if not any(map(_could_pass, [first] * opens_a_line + others)):
        return text
    return QUOTE * opens_a_line + QUOTE.join([first, *others])


def _could_pass(line: str) -> bool:
    seen = line if line.isascii() else unicodedata.normalize("NFKC", line.replace("…", "\0")).replace("\0", "…")
    seen = _UNSEEN.sub("", seen[:300])
    # An indented label is code, unless it is a role.
    return bool(_LINE.match(seen.lstrip()) or (not seen.startswith(("  ", "\t")) and split_label(seen)[0]))
