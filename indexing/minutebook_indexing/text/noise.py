"""What a terminal or a browser would not show of a text: colour codes, encoded files and a page's markup."""

import html
import re
from itertools import cycle

ENCODED_CHARS = 1200
"""A bare run of base64 is noise from this length. A shorter one may be a key that its owner will ask for."""
MARKUP_CHARS = 300
"""Unless it is a whole page, less markup than this fills nothing, and may be what the message is about."""

_ELEMENTS = """
    a abbr article aside b big blockquote body br button caption center cite code col colgroup dd del details div dl dt
    em figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header hr html i iframe img input ins kbd label li link
    main mark meta nav noscript ol option p path picture pre s script section select small source span strike strong
    style sub sup svg table tbody td textarea tfoot th thead title tr u ul wbr
"""
ELEMENTS = frozenset(_ELEMENTS.split())
_INLINE = re.compile(r"a|abbr|b|big|code|em|font|i|kbd|mark|small|span|strong|u|wbr")
_MEANINGFUL = ("del", "ins", "s", "strike", "sub", "sup")
"""Without these, 90 struck out before 70 would read 9070."""
_OFFICE = ("o:", "v:", "w:", "st1:")

_ESCAPE = r"(?:\x1b|\\u001[bB])"  # as it stands, or as JSON has it
_CODES = re.compile(
    rf"{_ESCAPE}(?:\[[0-?]{{0,40}}[ -/]{{0,4}}[@-~]|\][^\x07\x1b]{{0,2000}}(?:\x07|\x1b\\)|[()][A-Z0-9]|[78=>M])"
)
_BASE64 = r"[A-Za-z0-9+/_-]"
# In one line, or in lines of which the last may be short.
_ENCODED = re.compile(
    rf"(?<!{_BASE64}){_BASE64}{{60,}}+(?:(?>(?:\r?\n|\\n){_BASE64}{{60,}}+)++"
    rf"(?:(?:\r?\n|\\n)(?:{_BASE64}++(?=={{1,2}}(?!\w))|(?:{_BASE64}{{4}}){{3,}}+(?![^\r\n\\])))?)?=*"
)
_LONG_RUN = re.compile(rf"(?<!{_BASE64}){_BASE64}{{60}}")
_MARKUP = re.compile(
    r"<(?P<unseen>style|script)\b[^<>]*+>(?>[^<]++|<(?!/?(?P=unseen)))*+</(?P=unseen)>|<!--(?>[^<-]++|-(?!->)|<(?!!--))*+-->"
    r"|<!doctype[^<>]*+>|</?(?P<name>[a-z][\w:-]{0,20}+)(?:(?:\s++[\w-]++){0,3}\s*+/?|\s(?=[^<>=]*+=)[^<>]*+)>",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"""<a\s(?>[^<>]*?href=["']((?:https?|mailto|tel):[^"'<>]{1,200})["'])[^<>]*+>((?>[^<]++|<(?!/?a\b))*+)</a>"""
)
_DESCRIPTION = re.compile(r"""\salt=["']([^"']+)""")
# A template, a file as an editor or a diff shows it.
_SOURCE = re.compile(r"\{%|\{\{|<\?|className=|^ *\d+[→\t]|^@@ ", re.MULTILINE)
_OF_CODE = re.compile(r"\b(?:css|markup|div|tags?|render\w*|source code)\b|代码|标签", re.IGNORECASE)
"""Around some markup, these show that the markup is what the message is about."""
_PAGE = re.compile(r"</(?:html|body)>", re.IGNORECASE)
_CODE = re.compile(r"(```(?>[^`]++|`(?!``))*+(?:```)?|`[^`\n]{1,200}`)")


def without_codes(text: str) -> str:
    """Without a terminal's colour and cursor codes, and with a mark for each encoded file."""

    def encoded(run: re.Match[str]) -> str:
        if run.string.endswith(";base64,", 0, run.start()):
            return "…"
        return "(base64)" if len(run[0]) >= ENCODED_CHARS and _is_random(run[0][:ENCODED_CHARS]) else run[0]

    text = _CODES.sub("", text) if "\x1b" in text or "\\u001" in text else text
    return _ENCODED.sub(encoded, text) if _LONG_RUN.search(text) else text


def without_markup(text: str) -> str:
    """The words of a page or a mail in HTML. Source stays: what is fenced, a template, XML, and any small sample."""
    if "</" not in text:
        return text
    pieces = list(zip(_CODE.split(text), cycle((True, False))))
    bare = "".join(piece for piece, is_bare in pieces if is_bare)
    tags = list(filter(_is_html, every := list(_MARKUP.finditer(bare))))
    if 2 * len(tags) <= len(every) or (sum(len(it[0]) for it in tags) < MARKUP_CHARS and not _PAGE.search(bare)):
        return text
    if _SOURCE.search(_MARKUP.sub(_bare, bare)) or _OF_CODE.search(bare[: tags[0].start()] + bare[tags[-1].end() :]):
        return text
    return "\n".join(rendered(piece) if is_bare else piece for piece, is_bare in pieces)


def rendered(text: str) -> str:
    """Without any tag of HTML, and with its entities read. A link keeps its address, and a picture its description."""
    seen = html.unescape(_MARKUP.sub(_seen, _LINK.sub(r"\2 (\1)", text)))
    lines = (" ".join(line.split()).rstrip("| ") for line in seen.splitlines())
    return "\n".join(filter(None, lines)) + "\n" * text.endswith("\n")


def _is_random(run: str) -> bool:
    """A list of paths or ids has few capitals, or no small letters."""
    return sum(map(str.isupper, run)) > len(run) / 4 and sum(map(str.islower, run)) > len(run) / 20


def _is_html(found: re.Match[str]) -> bool:
    return not found["name"] or found["name"].lower() in ELEMENTS or found["name"].startswith(_OFFICE)


def _bare(found: re.Match[str]) -> str:
    """Styles and scripts have braces of their own."""
    return found[0] if found["name"] else ""


def _seen(found: re.Match[str]) -> str:
    if not _is_html(found):
        return found[0]
    name = (found["name"] or "").lower()
    if name in _MEANINGFUL:
        return f"</{name}>" if found[0].startswith("</") else f"<{name}>"
    if description := _DESCRIPTION.search(found[0]):
        return f" ({description[1]}) "
    return " | " * found[0].startswith("</") if name in ("td", "th") else "" if _INLINE.fullmatch(name) else "\n"
