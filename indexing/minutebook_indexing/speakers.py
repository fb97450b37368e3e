"""Who said a message: the label that it starts with, or else its role."""

import regex

LABEL_CHARS = 100
"""No label, with the spaces around it, is longer."""

_LABEL = regex.compile(
    r"\s{0,4}(\p{L}[\w.'’-]{0,23}(?: [\p{Lu}\d][\w.'’-]{0,23}){0,2})(?::\s|：|(?<=\p{Han}):)[ \t]*",
)
# These open a line with a colon too, and are nobody's name.
_HEADING = regex.compile(
    r"(?i:note|warning|todo|update|reminder|correction|question|answer|example|subject|from|date|title|summary|fyi|ps"
    r"|btw|edit|task|action|observation|(?:step|turn) \d+|\w*(?:error|exception)|\p{Han}{7,})"
)


def split_label(text: str) -> tuple[str, str]:
    """The label that a text starts with ("" if none), and the text after it."""
    match = _LABEL.match(text)
    if match is None or _HEADING.fullmatch(match[1]):
        return "", text
    return match[1], text[match.end() :]
