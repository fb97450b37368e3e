"""Measure how often generated receipts, screenshots and signs are found at rank 1, and the seconds an image."""

import argparse
import base64
import json
import statistics
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from PIL import ImageFont
from tqdm import tqdm

from minutebook_bench.errors import BenchError, require
from minutebook_bench.flags import key_arguments, key_from, positive, require_writable
from minutebook_bench.ocr.scenes import KINDS, Scene, scenes
from minutebook_bench.ocr.wording import CHINESE, ENGLISH
from minutebook_bench.target import Target
from minutebook_common.contract import Json, image_part
from minutebook_server.process.throwaway import throwaway_server
from minutebook_server.terminal import note, table

# There are names for this many images of each kind.
_MOST = 80


@dataclass(frozen=True)
class Outcome:
    language: str
    kind: str
    question: str
    by_words: bool
    by_copy: bool
    add_seconds: float


def arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("url", nargs="?", help="the server to measure (default: start a throwaway one)")
    where.add_argument("--profile", default="default", help="the throwaway server's profile (default: default)")
    key_arguments(parser)
    parser.add_argument("--count", type=positive, default=20, help=f"images of each kind, up to {_MOST} (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the images (default: 0)")
    parser.add_argument("--chinese-font", type=Path, metavar="FILE", help="also measure Chinese, set in this font")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write each image's outcome to this file")


def run(args: argparse.Namespace) -> None:
    require("matplotlib", "Drawing the images")
    require_writable(args.json)
    if args.count > _MOST:
        raise BenchError(f"--count can be at most {_MOST}.")
    languages = {"English": scenes(ENGLISH, args.count, args.seed)}
    if args.chinese_font:
        languages["Chinese"] = scenes(CHINESE, args.count, args.seed, _chinese_font(args.chinese_font))
    key = key_from(args) if args.url else uuid.uuid4().hex
    with (
        nullcontext(args.url) if args.url else throwaway_server(args.profile, key) as url,
        Target(url, key, args.auth) as target,
    ):
        target.require_reachable()
        outcomes = [each for language, drawn in languages.items() for each in _measure(target, language, list(drawn))]
        server = target.info()
    print(_report(outcomes))
    if args.json:
        record = {"server": server, "seed": args.seed, "images": [asdict(outcome) for outcome in outcomes]}
        args.json.write_text(json.dumps(record, indent=1, ensure_ascii=False), "utf-8")


def _chinese_font(path: Path) -> Path:
    try:
        font = ImageFont.truetype(path, 20)
    except OSError:
        raise BenchError(f"{path} is not a font file that can be read.") from None
    # A font draws every character that it lacks as the same box.
    if bytes(font.getmask("东")) == bytes(font.getmask("西")):
        raise BenchError(f"{path} has no Chinese characters. Noto Sans CJK and WenQuanYi do.")
    return path


def _measure(target: Target, language: str, drawn: Sequence[Scene]) -> Iterator[Outcome]:
    """Each image goes alone and without a caption into one user's memory, so only its pixels can find it."""
    user = f"bench-ocr-{uuid.uuid4().hex}"
    try:
        seconds = [
            _add(target, user, str(number), scene)
            for number, scene in enumerate(tqdm(drawn, f"{language}: adding", leave=False, disable=None))
        ]
        for number, scene in enumerate(tqdm(drawn, f"{language}: searching", leave=False, disable=None)):
            by_words, by_copy = (
                _comes_first(target, user, query, str(number), scene)
                for query in (scene.question, [image_part(scene.copy(), "image/jpeg")])
            )
            yield Outcome(language, scene.kind, scene.question, by_words, by_copy, seconds[number])
    finally:
        if not target.delete(user):
            note(f"The images could not be deleted. They are under the user {user}.")


def _add(target: Target, user: str, session: str, scene: Scene) -> float:
    ids = {"request_id": f"{user}-{session}", "user_id": user, "session_id": session}
    body = ids | {"messages": [{"role": "user", "content": [image_part(scene.data, scene.media_type)]}]}
    start = time.perf_counter()
    target.post("add", body)
    return time.perf_counter() - start


def _comes_first(target: Target, user: str, query: str | list[Json], session: str, scene: Scene) -> bool:
    """A result is known by its session or, from a server that names none, by holding the image."""
    items = target.post("search", {"query": query, "user_id": user, "top_k": 1}).get("data")
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise BenchError("The server's results are not a list of items. `minutebook check` says more.")
    return any(
        item.get("session_id") == session or base64.b64encode(scene.data).decode() in str(item.get("content"))
        for item in items[:1]
    )


def _report(outcomes: Sequence[Outcome]) -> str:
    groups = {
        f"{language} {kind}s": [each for each in outcomes if (each.language, each.kind) == (language, kind)]
        for language in dict.fromkeys(each.language for each in outcomes)
        for kind in KINDS
    }
    rows = [
        (
            name,
            len(group),
            f"{statistics.mean(each.by_words for each in group):.0%}",
            f"{statistics.mean(each.by_copy for each in group):.0%}",
            f"{statistics.median(each.add_seconds for each in group):.2f}",
        )
        for name, group in (*groups.items(), ("all", outcomes))
    ]
    return table(("images", "count", "first by words", "first by a copy", "seconds an Add (median)"), rows)
