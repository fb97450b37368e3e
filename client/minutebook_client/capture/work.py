"""What is kept of an edit or a command, in the form that the server reads as a step of a trajectory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from minutebook_common.contract import Json
from minutebook_hooks.masking import Detector, Masker

VALUE_ENDS = 1500
"""The characters kept at either end of a long value. The edits of a MultiEdit share them."""
MOST_EDITS = 10
CLOSING_LINES = 12
CLOSING_CHARACTERS = 1000
SEARCHED_ENDS = 10_000
"""The characters at either end of a file of secrets that the detectors search."""

_KEPT = {
    "Edit": ("file_path", "old_string", "new_string"),
    "MultiEdit": ("file_path", "edits"),
    "Write": ("file_path", "content"),
    "NotebookEdit": ("notebook_path", "new_source", "edit_mode"),
    "Bash": ("command",),
}
_PLACES = ("file_path", "notebook_path", "path", "glob", "command")
# By name, wherever it stands: no parser could tell what a shell will do with it.
_OF_SECRETS = re.compile(
    r"(?<![\w.-])(?:\.env[\w.-]*|[\w.-]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)(?:\.\w+)?"
    r"|\.(?:ssh|aws|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|my\.cnf|dev\.vars|mcp\.json|claude\.json)"
    r"|\.(?:bashrc|zshrc|zshenv|(?:bash_|z)?profile)|id_(?:rsa|dsa|ecdsa|ed25519)\w*|settings\.local\.json|kubeconfig"
    r"|(?:[\w.-]*[._-])?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|conf|cfg|properties|enc))*"
    r"|\.?(?:ht|ch)?passwd)(?![\w-]|\.\w)",
    re.IGNORECASE,
)
_SOUGHT = re.compile(
    r"(?<![^\s;&|(])((?:jq|[ef]?grep|rg)(?: -[a-dh-zA-Z]+){0,8}|pytest(?: [\w./:=-]{1,200}){0,8} -k|git commit -a?m) "
    r"""(?:'[^'=]*'|"[^"=$`]*"|[\w.][\w.-]*)(?![^\s;&|)])"""
)
"""An argument that is known to be a pattern or a message, and so names no file."""

_WORD = r"(?i:(?:key|pass(?:word|wd|phrase)?|pwd|auth|secret|token|credential)s?)"
_NAME = rf"{_WORD}(?:(?:[_\d-]|(?<=[a-z])[A-Z])[\w-]{{0,40}}(?i:(?<!file)(?<!path)(?<!dir)(?<!stdin)))?"
"""The name of a secret, from its telling word on."""
_ARGUMENT = r"""(?!["']?[$-]|\\(?!\S))(?:\\?["'])?((?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"']+)["']?"""
_SETS = r"(?<!\S)(?:--|(?:set|setx|setenv|config|ENV) +(?:-\S+ +){0,8})"
# Six characters or more, with a digit or a sign, that are neither code nor the name of a file.
_ODD = r"""(?=["']?[^\s"']{0,200}[\d!#%+^~@])(?=["']?[^\s"']{6})(?!%?[\w./-]{0,200}(?:[(\[]|\.[a-z]{1,4}\b))"""
_NOT_CONSTANT = r"(?!(?:[Tt]rue|[Ff]alse|None|\d{1,5})(?![^\s,;)}\]]))"
_SAME_COMMAND = r"""(?:[^|;&]|[|;&](?=[^"']{0,100}["'](?!\S))){0,400}?"""
_FLAGS = {
    r"mysql\w*|mariadb|mongo\w*|sshpass|login|7z[az]?|(?:un)?rar": "-p",
    r"sqlcmd|[io]sql|bcp|(?:un)?zip|ipmitool": "-P",
    r"redis-cli": "-a",
    r"ldap\w+": "-w",
    r"ssh-keygen": "-N",
    r"curl": "(?:-b|--cookie)(?= )",
}
IN_COMMANDS = [
    Detector(rf"(?=[A-Z]{{3}}){_NAME}=(?!=){_ARGUMENT}", group=1),
    Detector(rf"_{_NAME}=(?!=){_NOT_CONSTANT}(?=[^\s(),]+(?!\S)){_ARGUMENT}", group=1),
    Detector(rf"""{_NAME}["']?(?: *[:=] *| +){_NOT_CONSTANT}{_ODD}{_ARGUMENT}""", group=1),
    # A value of letters alone is known by a flag, by the setting of a name, or by its quotes.
    Detector(rf"(?<!\S)--?[\w-]{{0,30}}(?:pass|password|passphrase|secret|token|key)(?:=| +){_ARGUMENT}", group=1),
    Detector(rf"""{_SETS}\S{{0,200}}?{_NAME}["']? +(?=\S{{6}}){_ARGUMENT}""", group=1),
    Detector(rf"""(?:{_NAME}|(?i:identified (?:with \w+ )?by)) +\\?(?=["'][^\s,)]){_ARGUMENT}""", group=1),
    *(Detector(rf"\b(?:{it})\b{_SAME_COMMAND} {flag} *{_ARGUMENT}", group=1) for it, flag in _FLAGS.items()),
    Detector(r"""(?i:cookie)["']?: *["']?[\w.-]+=((?:(?<==)\\?"[^\s"]+"|[^"'])+)""", group=1),
    Detector(
        rf"\b(?:echo|printf) +(?:-n +)?{_ARGUMENT} *\|.{{0,200}}(?:sudo -S|--password-stdin|--with-token)", group=1
    ),
]
"""Secrets as a shell passes them. In prose, these would mask too much."""

_ASSIGNED = re.compile(r"""[=:>,\[][ \t]*(?:"([^"]*)"(?!:)|'([^']*)'|["']?([^\s"',;]+))""")
_ALONE = re.compile(r"""(?m)^[ \t]*(?:\d+[→\t][ \t]*)?["']?([^\s="']+=*)["']?,?\r?$""")
_PARTS = re.compile(r"[:=@&?;<>]")
_ORDINARY = re.compile(
    r"(?:python|pypy|pip|node|ruby|php|perl|gcc|clang)[\d.-]*"
    r"|(?:https?:)?(?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?|[a-z_.~-]*/[a-z_./-]*"
)
"""An interpreter, this machine or a plain path. Any other value could be a password."""

_LAUNCH = r"(?:(?:\w+=\S*|time|timeout \S+|npx|\w+ (?:run|exec)|\S*python[\d.]*(?: -m)?|node|bash|sh) ){0,8}(?:\S*/)?"
_CHECK = re.compile(
    rf"{_LAUNCH}(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|mypy|ruff|eslint|ninja|build"
    r"|(?:run_?)?tests?(?:_\w+)?\.(?:py|sh)|bin/test|make(?=(?: -\S+)*$)"
    r"|(?:make|just|npm|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|mix|mvnw?|gradlew?|bazel|manage\.py)"
    r"(?: -\S+| run| clean)* (?:tests?|build|check|lint|vet|clippy|verify|package|compile|all)(?::\S+)?)(?: |$)"
)
_SILENT = re.compile(r"(?:cd|export|source|\.) |true$|$")
_FILTER = re.compile(r"(?:tail|head)(?: -\w+| \d+)*$|(?:tee|grep)(?: -[^\srR]+| \d+)* \S+$")
_QUOTED = re.compile(r"""(?s)\\[^\n]|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_NOT_OUTPUT = re.compile(
    r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)|\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]"
)
_EXIT_CODE = re.compile(r"Exit code -?\d+")


class Step(NamedTuple):
    """A call of a tool, and how it ended. Nothing in it is masked yet."""

    tool: str
    input: Json
    folder: str
    """The shell's."""
    ended: int | None = None
    status: str = ""
    """Empty if it was refused, or is an edit that failed."""
    output: str = ""

    def with_result(self, time: int, text: str, is_error: bool, line: Json) -> Step:
        details = line["toolUseResult"] if isinstance(line.get("toolUseResult"), dict) else {}
        if not is_error:
            status = "Started" if details.get("backgroundTaskId") else "Error" if details.get("interrupted") else "Done"
            if "stdout" in details:  # of a long output, the model is shown only the start
                text = f"{details['stdout']}\n{details.get('stderr') or ''}"
        elif self.tool != "Bash" or line.get("toolDenialKind") or text.startswith("The user doesn't want"):
            status = ""
        elif code := _EXIT_CODE.match(text):
            status, text = code[0], text[code.end() :]
        else:
            status, text = "Error", ""  # Claude Code's words, which may quote the user's
        return self._replace(ended=time, status=status, output=text)


def written(step: Step, masker: Masker) -> tuple[str, str] | None:
    """The messages of the call and of its result; None if the step is not kept."""
    places = [it for it in (*map(step.input.get, _PLACES), step.folder) if isinstance(it, str)]
    if suspects := [it for it in places if _OF_SECRETS.search(it)]:
        # Its values may turn up in a later command, where nothing would show what they are.
        if any("xargs" in it or _OF_SECRETS.search(_SOUGHT.sub(r"\1", it)) for it in suspects):
            for text in _texts([step.output, *(it for name, it in step.input.items() if not name.endswith("path"))]):
                _learn(text, masker, _assigned(text))
            return None
        _learn(step.output, masker)
    if not (step.status and step.tool in _KEPT):
        return None
    call = json.dumps(_bounded(step.input, _KEPT[step.tool], masker, VALUE_ENDS), ensure_ascii=False)
    is_check = step.tool == "Bash" and _only_checks(str(step.input.get("command")))
    closing = _closing(step.output, masker) if is_check else ""
    return f"[tool_use {step.tool}] {call}", f"[tool_result] {step.status}\n{closing}".strip()


def _learn(text: str, masker: Masker, values: Iterable[str] = ()) -> None:
    """Hides from now on the values, what the detectors find, and each word that has a line to itself."""
    masker.mask(text, SEARCHED_ENDS)
    for value in (*values, *_ALONE.findall(text)):
        if any(map(str.isalnum, value)):
            masker.hide(value)
            masker.hide(unquote(value))


def _assigned(text: str) -> Iterator[str]:
    """The values in a file of secrets, and their parts, such as the password in a URL."""
    for line in text.splitlines():
        is_secret = re.search(_WORD, line)
        for value in map("".join, _ASSIGNED.findall(line)):
            yield from (it for it in (value, *_PARTS.split(value)) if is_secret or not _ORDINARY.fullmatch(it))


def _bounded(given: Json, names: tuple[str, ...], masker: Masker, ends: int) -> Json:
    """Values are masked and shortened before they are encoded, since escapes would hide a secret from its pattern."""
    kept: Json = {name: _whole(masker.mask(given[name], ends)) for name in names if isinstance(given.get(name), str)}
    if "edits" in names:
        edits = [it for it in given.get("edits") or () if isinstance(it, dict)][:MOST_EDITS]
        kept["edits"] = [_bounded(it, ("old_string", "new_string"), masker, ends // len(edits)) for it in edits]
    return kept


def _only_checks(command: str) -> bool:
    """Whether all that it prints comes from tests or builds. In `pytest; cat notes`, the closing lines were read."""
    if "$(" in command or "`" in command or "<" in command:
        return False
    bare = re.sub(r"\\\n| \d?>&\d", "", _QUOTED.sub("quoted", command))
    pipelines = [[" ".join(it.split()) for it in part.split("|")] for part in re.split(r"\|\||[&;\n]", bare)]
    printing = [stages for stages in pipelines if len(stages) > 1 or not _SILENT.match(stages[0])]
    return bool(printing) and all(_CHECK.match(first) and all(map(_FILTER.match, rest)) for first, *rest in printing)


def _closing(output: str, masker: Masker) -> str:
    """Masked first, or the cut could take away the line that shows a key or a private passage for what it is."""
    text = masker.mask(_NOT_OUTPUT.sub("", output).strip(), CLOSING_CHARACTERS)[-CLOSING_CHARACTERS:]
    return _whole("\n".join([line for line in text.split("\n") if line.strip()][-CLOSING_LINES:]))


def _whole(text: str) -> str:
    """Claude Code may cut an emoji in two, and a strict server refuses the half."""
    return text.encode(errors="replace").decode()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
