"""Draws receipts, screenshots and signs, and spoils them as a phone's camera would."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np
from PIL import ImageDraw, ImageFilter, ImageFont
from PIL.ExifTags import Base as ExifTag
from PIL.Image import Exif, Resampling, Transform, fromarray, new
from PIL.Image import Image as Picture
from PIL.Image import open as open_picture

from minutebook_bench.ocr.wording import Wording

_PHOTO = (1200, 1600)
_SIGN_COLOURS = (("#0b6b3a", "white"), ("#12408f", "white"), ("#f2c500", "black"), ("#5b3a1e", "#f5e9d0"))
# The EXIF orientation that undoes each turn to the left.
_ORIENTATIONS = {90: 6, 180: 3, 270: 8}


@dataclass(frozen=True)
class Scene:
    kind: str
    question: str
    data: bytes = field(repr=False)
    media_type: str

    def copy(self) -> bytes:
        """The image as a chat app would pass it on: half the size, and a coarse JPEG."""
        with open_picture(io.BytesIO(self.data)) as picture:
            return _encoded(picture.reduce(2), "JPEG", quality=60, exif=picture.getexif())


def scenes(wording: Wording, count: int, seed: int, font: Path | None = None) -> Iterator[Scene]:
    """`count` images of each kind, no two with the same name. The built-in fonts have no Chinese."""
    random = Random(seed)
    names = iter(wording.names(random))
    for _ in range(count):
        for kind, (draw, length, built_in) in _KINDS.items():
            name = next(names)
            data, media_type = draw(wording.text(kind, name, length, random), font or _font(built_in), random)
            yield Scene(kind, wording.questions[kind].format(name), data, media_type)


def _receipt(lines: Sequence[str], font: Path, random: Random) -> tuple[bytes, str]:
    paper = new("RGB", (560, 820), "#f4f1e8")
    pen, ink = ImageDraw.Draw(paper), (random.randrange(20, 130),) * 3  # Thermal print fades.
    pen.text((280, 80), lines[0], ink, ImageFont.truetype(font, 32), anchor="mm")
    small = ImageFont.truetype(font, 26)
    for row, item in enumerate(lines[1:]):
        pen.text((40, 170 + 70 * row), item, ink, small)
        pen.text((520, 170 + 70 * row), f"{random.uniform(0.5, 30):.2f}", ink, small, anchor="ra")
    return _photographed(paper, random.uniform(0.45, 0.8), random)


def _screenshot(lines: Sequence[str], font: Path, random: Random) -> tuple[bytes, str]:
    page, panel, ink = random.choice((("white", "#e8eaed", "#202124"), ("#1e1f22", "#2f3136", "#c9ccd1")))
    screen = new("RGB", (1920, 1080), page)
    pen, size = ImageDraw.Draw(screen), random.randrange(13, 19)
    pen.rectangle((0, 0, 300, 1080), panel)
    for row, line in enumerate(lines):
        pen.text((340, 60 + 56 * row), line, ink, ImageFont.truetype(font, size))
        pen.line((340, 98 + 56 * row, 1880, 98 + 56 * row), panel)
    return _encoded(screen, "PNG"), "image/png"


def _sign(lines: Sequence[str], font: Path, random: Random) -> tuple[bytes, str]:
    ground, ink = random.choice(_SIGN_COLOURS)
    board = new("RGB", (800, 440), ground)
    pen = ImageDraw.Draw(board)
    pen.rounded_rectangle((14, 14, 786, 426), 24, outline=ink, width=8)
    for row, line in enumerate(lines):
        pen.text((400, 110 + 115 * row), line, ink, ImageFont.truetype(font, 52 if row else 72), anchor="mm")
    return _photographed(board, random.uniform(0.2, 0.7), random)


def _photographed(subject: Picture, width_share: float, random: Random) -> tuple[bytes, str]:
    """Askew on a blotchy ground, unevenly lit, a little out of focus, and grainy."""
    noise = np.random.default_rng(random.getrandbits(32))
    photo = fromarray(noise.integers(40, 200, (8, 6, 3), np.uint8)).resize(_PHOTO, Resampling.BICUBIC)
    width = round(_PHOTO[0] * width_share)
    layer = subject.convert("RGBA").resize((width, width * subject.height // subject.width), Resampling.LANCZOS)
    layer = layer.rotate(random.uniform(-8, 8), Resampling.BILINEAR, expand=True)
    slant = (1, 0, 0, 0, 1, 0, random.uniform(0, 0.2) / layer.width, random.uniform(0, 0.2) / layer.height)
    layer = layer.transform(
        (layer.width * 3 // 2, layer.height * 3 // 2), Transform.PERSPECTIVE, slant, Resampling.BILINEAR
    )
    layer = layer.crop(layer.getbbox())
    layer.thumbnail(_PHOTO)
    photo.paste(
        layer, (random.randint(0, photo.width - layer.width), random.randint(0, photo.height - layer.height)), layer
    )

    pixels = np.asarray(photo.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.8))), np.float32)
    pixels *= np.linspace(random.uniform(0.5, 1), 1, _PHOTO[0], dtype=np.float32)[:, None]
    pixels += 6 * noise.standard_normal((*pixels.shape[:2], 1), np.float32)
    return _as_a_phone_saves(fromarray(pixels.clip(0, 255).astype(np.uint8)), random), "image/jpeg"


def _as_a_phone_saves(photo: Picture, random: Random) -> bytes:
    """Half are stored turned, and half of those have lost the tag that says so."""
    exif = Exif()
    if random.random() < 0.5:
        turn = random.choice(list(_ORIENTATIONS))
        photo = photo.rotate(turn, expand=True)
        if random.random() < 0.5:
            exif[ExifTag.Orientation] = _ORIENTATIONS[turn]
    return _encoded(photo, "JPEG", quality=75, exif=exif)


def _encoded(picture: Picture, format: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


_Draw = Callable[[Sequence[str], Path, Random], tuple[bytes, str]]
# How each kind is drawn, with how many lines under its title, and in which font.
_KINDS: dict[str, tuple[_Draw, int, str]] = {
    "receipt": (_receipt, 8, "DejaVuSansMono.ttf"),
    "screenshot": (_screenshot, 6, "DejaVuSans.ttf"),
    "sign": (_sign, 2, "DejaVuSans-Bold.ttf"),
}
KINDS = tuple(_KINDS)


def _font(name: str) -> Path:
    import matplotlib  # which the light install lacks

    return Path(matplotlib.get_data_path(), "fonts", "ttf", name)
