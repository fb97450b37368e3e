"""The demo's sample history, as Adds."""

import io
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import PIL.Image
from PIL import ImageDraw

from minutebook_indexing.data.messages import Image
from minutebook_server.wire.results import data_url

Table = dict[str, Any]
USERS: list[Table] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["users"]
QUESTIONS: dict[str, list[str]] = {user["id"]: user["questions"] for user in USERS}
TURN_MS = 5000


def sample_adds() -> Iterator[Table]:
    for user in USERS:
        for session in user["sessions"]:
            ids = {"user_id": user["id"], "session_id": session["id"], "request_id": session["id"]}
            yield ids | {"messages": list(_messages(session))}


def _messages(session: Table) -> Iterator[Table]:
    for turn, (role, text, *has_ticket) in enumerate(session["messages"]):
        message = {"role": role, "content": text}
        if has_ticket:
            picture = {"type": "image_url", "image_url": {"url": data_url(_ticket())}}
            message["content"] = [{"type": "text", "text": text}, picture]
        if "start" in session:
            message["timestamp"] = int(session["start"].timestamp()) * 1000 + turn * TURN_MS
        yield message


def _ticket() -> Image:
    """Its time of departure is in no message, so only OCR can find it."""
    picture = PIL.Image.new("RGB", (720, 240), "#fdf6e3")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 220, 240), "#bfe0ee")
    draw.polygon([(70, 140), (70, 105), (100, 105), (100, 80), (120, 80), (120, 105), (155, 105), (155, 140)], "white")
    draw.polygon([(30, 140), (195, 140), (170, 185), (50, 185)], "#c8452f")
    draw.rectangle((0, 175, 220, 240), "#23549f")
    draw.text((255, 55), "Ferry to Quillow Island", "#23549f", font_size=40)
    draw.text((255, 135), "Leaves 21 June at 11:40", "#1e2229", font_size=36)
    file = io.BytesIO()
    picture.save(file, "PNG")
    return Image(file.getvalue(), "image/png")
