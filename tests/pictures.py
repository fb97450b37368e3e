"""Small images for tests."""

import base64
import io
import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw
from PIL.ExifTags import Base as ExifTag

from minutebook_indexing.data.messages import Image

CHINESE_SIGN = Image((Path(__file__).parent / "data" / "chinese-sign.png").read_bytes(), "image/png")
"""Says 青松图书馆, then 周一闭馆 Closed. It is a file because few machines have a Chinese font."""


def sign(text):
    picture = PIL.Image.new("RGB", (400, 70 + 40 * text.count("\n")), "white")
    ImageDraw.Draw(picture).text((16, 16), text, "black", font_size=28, spacing=14)
    return picture


def landscape(seed, size=(240, 180)):
    """Blotches of colour, with no text."""
    blotches = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return PIL.Image.fromarray(blotches).resize(size, PIL.Image.Resampling.BICUBIC)


def noise(seed, side):
    """No format can compress this: it takes three bytes a pixel."""
    return PIL.Image.fromarray(np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8))


def saved(picture, format="PNG", orientation=None, **options):
    if orientation:
        options["exif"] = PIL.Image.Exif()
        options["exif"][ExifTag.Orientation] = orientation
    file = io.BytesIO()
    picture.save(file, format, **options)
    return Image(file.getvalue(), f"image/{format.lower()}")


def opened(image):
    return PIL.Image.open(io.BytesIO(image.data))


def claiming(width, height):
    """A PNG whose header declares this size. Decoding it fails, so an error about pixels shows that none was tried."""
    data = saved(PIL.Image.new("1", (8, 8))).data
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return Image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "image/png")


def parts(*pieces):
    """Texts and images as the API's content array."""
    return [
        {"type": "text", "text": piece}
        if isinstance(piece, str)
        else {"type": "image_url", "image_url": {"url": f"data:{piece.media_type};base64,{_base64(piece)}"}}
        for piece in pieces
    ]


def from_url(url):
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return Image(base64.b64decode(data, validate=True), media_type)


def _base64(image):
    return base64.b64encode(image.data).decode()
