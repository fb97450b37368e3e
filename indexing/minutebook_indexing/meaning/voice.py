"""Where a speaker stops speaking for themselves, without quotation marks."""

import re

_ANOTHER_VOICE = re.compile(
    r"\b(?:role-?\s?play|pretend(?! (?:that )?i never)|in character|hypothetical|let['’]s (?:say|imagine|suppose)"
    r"|for (?:a|my|the) (?:story|novel))|(?:^|[.!?] )(?:imagine|suppose)\b|角色扮演|假装|假设"
    r"|\b(?:this from|(?:message|e-?mail|text|letter|note) (?:from|to|for)|wrote|writes|sent (?:me|us|this)|reads|draft"
    r"|novel|story|chapter|poem|translate|proofread|rewrite)\b[^.:\n]{0,40}:\s|(?:发来|写道|转发|小说|翻译)[^。：\n]{0,16}：",
    re.IGNORECASE,
)


def own_words(text: str) -> str:
    """Up to a game or to something pasted: "Let's role-play", "I got this from the plumber:"."""
    found = _ANOTHER_VOICE.search(text)
    return text[: found.end()] if found else text
