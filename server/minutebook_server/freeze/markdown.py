"""Writes the registration sheet for people."""

import json
import re
from collections.abc import Iterable, Iterator

from minutebook_server.freeze.sheet import Sheet

_LIMITS = {
    "workers": "Server processes",
    "adds_at_once": "Adds held at once; beyond that, 429 with Retry-After",
    "searches_at_once": "Searches held at once; likewise",
    "body_mib": "Request body, MiB",
    "image_mib": "One image, MiB",
    "image_pixels": "One image, pixels",
    "response_mib": "Search response, MiB",
    "top_k": "Largest top_k",
    "result_tokens": "Tokens in one search's results",
}
_IMAGES = {
    "originals_stored": "Original images are stored",
    "originals_returned": "Images are returned in results",
    "ocr": "Text in images is read by OCR",
    "captions": "Images are captioned by a model",
}


def as_markdown(sheet: Sheet) -> str:
    return "\n\n".join(filter(None, _blocks(sheet))) + "\n"


def _blocks(sheet: Sheet) -> Iterator[str]:
    is_entry = not sheet["baseline"]
    yield "# Registration sheet" if is_entry else "# Baseline"
    yield "Written by `minutebook freeze`." + is_entry * " To fill a blank, set it in the profile and freeze again."
    yield "## Findings"
    yield _list(f"**{one['level']}:** {one['detail']}" for one in sheet["findings"]) or "None."
    yield "## Entry" if is_entry else "## Version"
    yield _table(("item", "value"), _entry(sheet) if is_entry else _version(sheet))

    yield "## Models and outside services"
    yield f"Generative model in Add or Search: **{sheet['generative_model']}**"
    rows = [(one["unit"], one["name"], one["revision"], one["service"]) for one in sheet["models"]]
    yield _table(("unit", "model", "revision or hash", "runs at"), rows) if rows else "No model is used."
    for model in (model for model in sheet["models"] if model["prompt"]):
        fence = max(["``", *re.findall("`+", model["prompt"])], key=len) + "`"
        yield f"The prompt of {model['unit']}, SHA-256 `{model['prompt_sha256']}`:"
        yield f"{fence}text\n{model['prompt'].strip()}\n{fence}"

    yield "## Images"
    yield _list(f"{label}: {'yes' if sheet['images'][name] else 'no'}" for name, label in _IMAGES.items())
    yield "## Limits"
    yield _table(("limit", "value"), [(label, f"{sheet['limits'][name]:,}") for name, label in _LIMITS.items()])
    yield "The server has no rate limit of its own. An outside service's limit applies to it."
    yield "## Data that informed the constants"
    yield _list(f"{name}: {text}" for name, text in sheet["data"].items()) or _blank("data")

    changes = sheet["changes"]
    yield "## Credit and changes"
    yield sheet["credit"] + (f" Forked at `{changes['original_commit']}`." if changes["original_commit"] else "")
    if is_entry or changes["described"]:
        yield "Changes of method, in the entrant's words:"
        yield _list(changes["described"]) or _blank("changes")
    yield f"Settings that differ from the {changes['nearest_profile']} profile:"
    yield _list(f"`{line}`" for line in changes["settings"]) or "None."
    yield "Files of Minutebook that were changed:"
    yield _list(f"`{name}`" for name in changes["files"]) or ("None." if changes["original_commit"] else "Not known.")

    yield "## Dependencies"
    yield _table(("package", "version"), sheet["dependencies"].items())
    yield "## What is frozen"
    values = [(name, f"`{json.dumps(value, ensure_ascii=False)}`") for name, value in sheet["shaping"].items()]
    yield _table(("name", "value"), values)


def _entry(sheet: Sheet) -> Iterator[tuple[str, str]]:
    entry = {name: value.strip() or _blank(name) for name, value in sheet["entry"].items()}
    yield from (("Name", entry["name"]), ("Version", entry["version"]), ("Team", entry["team"]))
    yield "Repository", entry["repository"]
    yield from _version(sheet)
    for method, route in (("POST", "Add"), ("POST", "Search"), ("GET", "Health")):
        yield f"{route} URL", f"{method} {entry['url'].rstrip('/')}/{route.lower()}"
    schemes = "A key, as `Authorization: Bearer`, `Authorization: Token` or `X-Api-Key`. Health needs none."
    yield "Authentication", schemes if sheet["needs_key"] else "None"
    yield "Add", "Synchronous: 200 means stored and searchable"
    yield from (("Typical request time", entry["request_time"]), ("Storage capacity", entry["capacity"]))


def _version(sheet: Sheet) -> Iterator[tuple[str, str]]:
    if sheet["commit"] or not sheet["baseline"]:
        yield "Commit", (sheet["commit"] or "________") + (", with uncommitted changes" if sheet["dirty"] else "")
    yield "Minutebook", f"{sheet['version']}, method {sheet['method']}, profile {sheet['profile']}"
    yield "Fingerprint, as in /info", f"`{sheet['fingerprint']}`"
    yield "How to run", f"`make install`, then `.venv/bin/{sheet['run']}`"


def _blank(name: str) -> str:
    return f"________ (entry.{name})"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {' '.join(item.split())}" for item in items)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (header, ("---",) * len(header), *rows)
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
