"""Write the registration sheet, as JSON and Markdown, from the configuration that `serve` would run.

Give it the server's own profile and variables. `minutebook serve --frozen FILE` then runs that version or nothing.
"""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.method import Method
from minutebook_server.commands.flags import add_profile_flag, settings_from
from minutebook_server.config.overrides import as_flags
from minutebook_server.freeze.findings import PROBLEM
from minutebook_server.freeze.markdown import as_markdown
from minutebook_server.freeze.sheet import gather, serve_command
from minutebook_server.freeze.sources import Sources


def arguments(parser: ArgumentParser) -> None:
    add_profile_flag(parser)
    parser.add_argument("--workers", help="server processes, for the sheet's limits (default: 1)")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("frozen.json"),
        metavar="FILE",
        help="the JSON file, beside which the Markdown goes; or a folder for both (default: frozen.json)",
    )
    parser.add_argument("--commit", default="", help="the commit to record where there is no repository")
    parser.add_argument("--baseline", action="store_true", help="a version to cite, not to enter: no leaderboard rules")
    parser.add_argument("--force", action="store_true", help="replace an earlier sheet that differs")
    parser.add_argument("--strict", action="store_true", help="exit with 1 if a problem is found")


def run(args: Namespace) -> int:
    if not re.fullmatch(r"([0-9a-f]{7,64})?", commit := args.commit.strip().lower()):
        raise ConfigurationError("--commit takes a commit's hash, as `git rev-parse HEAD` prints it")
    settings = settings_from(args)
    method = Method(settings)
    data, page = _outputs(args.out.expanduser())
    for name, home in Sources(method.units.values()).homes.items():
        if data.resolve().is_relative_to(home):
            raise ConfigurationError(f"The sheet would change the hash of {name}: give an --out outside {home}")

    sheet = gather(settings, method, commit, (data, page), args.set, args.baseline)
    _write({data: json.dumps(sheet, indent=2) + "\n", page: as_markdown(sheet)}, args.force)
    for finding in sheet["findings"]:
        print(f"{finding['level']}: {finding['detail']}", file=sys.stderr)
    print(f"Wrote {data} and {page}. To run this version:\n  {serve_command(settings, as_flags(args.set), data)}")
    return int(args.strict and any(finding["level"] == PROBLEM for finding in sheet["findings"]))


def _outputs(out: Path) -> tuple[Path, Path]:
    stem = out / "frozen" if out.is_dir() else out.with_suffix("") if out.suffix in (".json", ".md") else out
    return Path(f"{stem}.json"), Path(f"{stem}.md")


def _write(texts: dict[Path, str], force: bool) -> None:
    contents = {path: text.encode(errors="replace") for path, text in texts.items()}
    try:
        for path, content in contents.items():
            # It may be the record of a run, or hold blanks that were filled by hand.
            if not force and path.exists() and path.read_bytes().replace(b"\r\n", b"\n") != content:
                raise ConfigurationError(f"{path} holds another sheet: give another --out, or --force to replace it")
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise ConfigurationError(f"Cannot write {error.filename}: {error.strerror}") from None
