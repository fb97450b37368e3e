"""Photos for the load test: each is new, has some print for OCR, and is as large as a real one."""

import io

from PIL import Image, ImageDraw

from minutebook_bench.check.prose import Prose
from minutebook_common.contract import Json, image_part, text_part

SIZES = ((640, 480), (1024, 768), (1024, 768), (1600, 1200))
_GRAIN_PIXELS = 8


def with_picture(prose: Prose, text: str) -> list[Json]:
    """The parts of a message or a query."""
    width, height = prose.chance.choice(SIZES)
    grains = width // _GRAIN_PIXELS, height // _GRAIN_PIXELS
    blotches = Image.frombytes("RGB", grains, prose.chance.randbytes(3 * grains[0] * grains[1]))
    draw = ImageDraw.Draw(picture := blotches.resize((width, height), Image.Resampling.BILINEAR))
    draw.rectangle((0, 0, width, height // 4), "white")
    draw.text((20, 20), "\n".join(" ".join(prose.nouns(3)) for _ in range(2)), "black", font_size=height // 16)
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return [text_part(text), image_part(file.getvalue(), "image/jpeg")]
