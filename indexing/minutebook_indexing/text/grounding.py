"""Checks that a note's names and numbers come from its sources. When in doubt, the note fails."""

import unicodedata
from collections.abc import Iterable

import regex

_CASED_WORD = regex.compile(r"[\p{Lu}\p{Ll}\p{Lt}][\p{Lu}\p{Ll}\p{Lt}\p{M}]*")
_CASELESS_RUN = regex.compile(r"\p{Lo}+")
# These take a capital at the start of a sentence without being names.
_OPENERS = regex.compile(
    r"an?|the|this|that|these|those|there|he|she|it|they|i|we|his|her|its|their|both|and|but|also|then|later|earlier"
    r"|on|in|at|by|as|for|from|to|with|of|after|before|during|since|until|when|while|although|however|because"
    r"|previously|initially|originally|now|user|assistant"
)
# A Chinese note may join its sources' words with these.
_JOINING_WORDS = regex.compile(
    r"用户|助手|表示|提到|后来|之前|之后|随后|计划|已经|现在|[的了着过在于和与及并但而是有为从到去来把被将给对向说他她它们也还曾已后前时年月日]"
)

_FIGURE = regex.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)*")
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_DIGITS = {
    **{word: value for value, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    **{word: value for value, word in enumerate("零一二三四五六七八九")},
    "twice": 2,
    "两": 2,
}
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "十": 10, "百": 100, "千": 1000}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "亿": 10**8}
_NUMERALS = [*_DIGITS, *_MULTIPLIERS, *_SCALES]
_SPELLED = regex.compile(
    r"(?:(?<![a-z])(?P<word>\L<english>)(?![a-z])[ -]?){1,12}|(?P<word>\L<chinese>){1,24}",
    english=[word for word in _NUMERALS if word.isascii()],
    chinese=[word for word in _NUMERALS if not word.isascii()],
)


def is_grounded(note: str, sources: Iterable[str]) -> bool:
    note, source = unicodedata.normalize("NFKC", note), unicodedata.normalize("NFKC", "\n".join(sources))
    words = {word.casefold() for word in _CASED_WORD.findall(source)}
    return (
        _numbers(note) <= _numbers(source)
        and _names(note) <= words
        and all(_is_quoted(run, source) for run in _CASELESS_RUN.findall(note))
    )


def _names(text: str) -> set[str]:
    capitalised = {word.casefold() for word in _CASED_WORD.findall(text) if not word.islower()}
    return {word for word in capitalised if not _OPENERS.fullmatch(word) and word not in _NUMERALS}


def _is_quoted(run: str, source: str) -> bool:
    """Without capitals any word may be a name, so each character must stand in the source beside the same neighbour."""
    if len(run) == 1 and run in source:
        return True
    spans = [(start, start + 2) for start in range(len(run) - 1) if run[start : start + 2] in source]
    spans += [match.span() for match in _JOINING_WORDS.finditer(run)]
    return len({position for span in spans for position in range(*span)}) == len(run)


def _numbers(text: str) -> set[str]:
    """Every number in one spelling, so that "1,200", "1200.00" and "twelve hundred" are the same."""
    figures = {_plain(figure) for figure in _FIGURE.findall(text)}
    return figures | {str(_value(match.captures("word"))) for match in _SPELLED.finditer(text.casefold())}


def _plain(figure: str) -> str:
    if figure.count(".") > 1:  # A version or an address.
        return figure
    whole, _, fraction = figure.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def _value(numerals: Iterable[str]) -> int:
    total = group = digits = 0
    for numeral in numerals:
        if numeral in _DIGITS:
            digits += _DIGITS[numeral]
        elif numeral in _MULTIPLIERS:
            group, digits = group + (digits or 1) * _MULTIPLIERS[numeral], 0
        else:
            total, group, digits = total + (group + digits or 1) * _SCALES[numeral], 0, 0
    return total + group + digits
