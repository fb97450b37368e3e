"""Amounts and phone numbers, as terms that are the same however they were grouped."""

import re
import unicodedata

TAILS = (7, 9)
"""A phone number is also known by so many of its last digits, which an area or a country code leaves alone."""

_AMOUNT = re.compile(
    r"(?<![\d.,'])(?P<whole>\d{1,3}(?:(?P<mark>[,.'’ ])\d{3}(?:(?P=mark)\d{3}){0,5}|(?:,\d\d){1,4},\d{3})|\d{1,18})"
    r"(?:[.,](?P<cents>\d\d?))?(?![.,']?\d)"
)
_PHONE = re.compile(r"(?<![\w.,/:-])\(?\d(?:(?:[ .-]?\(|\)[ .-]?|[ ./-])?\d){6,16}(?!\w|[.,:-]\d)")
_NO_PHONE = re.compile(
    r"\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4}|\d{1,3}(?:\.\d{1,3}){3}|(?:1[6-9]|20)\d\d\W\d{4}"
)
_SEVERAL_DIGITS = re.compile(r"\d[\W\d]{2}")


def number_terms(text: str) -> list[str]:
    """Only those that `terms` does not give."""
    if not _SEVERAL_DIGITS.search(text):
        return []
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    found = []
    for amount in _AMOUNT.finditer(text):
        whole, cents = _digits(amount["whole"]), (amount["cents"] or "").rstrip("0")
        term = f"{whole}.{cents}" if cents else whole
        if term != (amount[0].replace(",", "") if amount["mark"] == "," else amount[0]):
            found.append(term)
    for phone in _PHONE.findall(text):
        if not _NO_PHONE.fullmatch(phone):
            digits = _digits(phone)
            found += [digits] * (digits != phone) + [f"…{digits[-tail:]}" for tail in TAILS if len(digits) >= tail]
    return list(dict.fromkeys(found))


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
