"""Checks, decodes, fingerprints and shrinks images, in bounded memory."""

import hashlib
import io
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base as ExifTag
from PIL.Image import Resampling, Transpose

from minutebook_indexing.data.messages import Image

Picture = PIL.Image.Image
Size = tuple[int, int]
T = TypeVar("T")
U = TypeVar("U")

# Pillow reads many more, some by running another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
CONTRACT_TYPES = ("image/jpeg", "image/png", "image/webp")
# Each row costs memory too, so a thread of a picture can be a bomb within any pixel count. JPEG has this limit.
_MAX_SIDE = 65_535
# Whatever the size of its file, an image takes four bytes a pixel, and four times that while a WebP is decoded.
# So large ones take turns, and in one thread, since the allocator keeps what a thread has freed for that thread.
_SMALL_PIXELS = 4_200_000
_SMALL_DECODERS, _LARGE_DECODER = ThreadPoolExecutor(2, "decode"), ThreadPoolExecutor(1, "decode-large")
# A larger picture is halved before it is flattened, which spares the copies at full size.
_WHOLE_PIXELS = 20_000_000
_STRIP_ROWS = 64
_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}

# Reader models scale anything larger down to this.
_LARGEST_SHRUNK_SIDE = 2048
_SMALLEST_SHRUNK_SIDE = 64
_SHRUNK_QUALITY = 80

# A fingerprint is a grid of mean colours, then a random projection of the picture's spectrum. Fingerprints are
# stored, so changing any of these constants means reindexing.
FINGERPRINT_BYTES = 256
_GRID = 4
_COLOUR_BYTES = _GRID * _GRID * 3
_DETAIL_BYTES = FINGERPRINT_BYTES - _COLOUR_BYTES
_THUMBNAIL_SIDE = 128
# Frequencies kept along each side. Brightness needs enough to tell words apart; JPEG blurs colour.
_BRIGHTNESS_WAVES = 64
_COLOUR_WAVES = 10
# Detail is scaled to this spread around 128, which leaves room for four deviations in a byte.
_DETAIL_SPREAD = 32
# Detail fainter than this is a plain picture's compression noise, and is not scaled up.
_FAINTEST_DETAIL = 2000
# The distance, in byte values, at which pictures count as unrelated. Chance gives 45 for the detail alone.
_UNRELATED_DISTANCE = 24


class UnreadableImage(Exception):
    """The bytes are not an image that can safely be read. The text names the cause."""


def inspect(data: bytes, max_pixels: int) -> Image:
    """Return the image under its true media type, having proved that it decodes."""

    def check(size: Size) -> None:
        width, height = size
        if width * height > max_pixels:
            raise UnreadableImage(f"it has {width} x {height} pixels, over the limit of {max_pixels:,}")
        if max(width, height) > _MAX_SIDE:
            raise UnreadableImage(f"it has {width} x {height} pixels, over the limit of {_MAX_SIDE:,} a side")

    def prove(picture: Picture) -> Image:
        picture.draft(None, (1, 1))
        if picture.format == "WEBP" and _is_huge(picture):
            _halved_webp(data)
        else:
            picture.load()
        # Phones write MPO: a JPEG with further frames after it.
        return Image(data, "image/jpeg" if picture.format == "MPO" else f"image/{picture.format}".lower())

    return _with_picture(data, prove, check)


def decode(image: Image, max_pixels: int, max_side: int) -> Picture:
    """Return the picture as a viewer shows it (upright, RGB, on white), scaled down to the limits."""

    def fitted(size: Size) -> Size:
        return _scaled(size, min(1, max_side / max(size), math.sqrt(max_pixels / math.prod(size))))

    return _resized(image, fitted)


def shrink(image: Image, max_bytes: int) -> Image | None:
    """Return the image as a JPEG, PNG or WebP within the size, or None if nothing worth seeing fits."""
    if len(image.data) <= max_bytes and image.media_type in CONTRACT_TYPES:
        return image
    picture = decode(image, _LARGEST_SHRUNK_SIDE**2, _LARGEST_SHRUNK_SIDE)
    while True:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=_SHRUNK_QUALITY)
        if file.tell() <= max_bytes:
            return Image(file.getvalue(), "image/jpeg")
        if max(picture.size) <= _SMALLEST_SHRUNK_SIDE:
            return None
        # Bytes go roughly with area. Aiming a tenth lower saves a round.
        scale = max(0.9 * math.sqrt(max(max_bytes, 0) / file.tell()), _SMALLEST_SHRUNK_SIDE / max(picture.size))
        picture = picture.resize(_scaled(picture.size, scale), Resampling.LANCZOS)


def fingerprint(image: Image) -> bytes:
    """Describe how the picture looks, in a way that survives resizing and recompression."""
    thumbnail = _resized(image, lambda _: (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    brightness, blue, red = np.asarray(thumbnail.convert("YCbCr"), np.float64).transpose(2, 0, 1)
    spectrum = np.concatenate(
        [_spectrum(brightness, _BRIGHTNESS_WAVES), _spectrum(blue, _COLOUR_WAVES), _spectrum(red, _COLOUR_WAVES)]
    )
    detail = _projection(len(spectrum)) @ spectrum
    detail *= _DETAIL_SPREAD / max(np.sqrt(np.mean(detail**2)), _FAINTEST_DETAIL)
    colours = thumbnail.reduce(_THUMBNAIL_SIDE // _GRID)
    return colours.tobytes() + bytes(np.clip(np.rint(detail + 128), 0, 255).astype(np.uint8))


def likeness(fingerprint: bytes, others: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Score each row of fingerprints: 0 for an unrelated picture, near 1 for a copy."""
    gaps = np.subtract(others, np.frombuffer(fingerprint, np.uint8), dtype=np.float32)
    gaps *= gaps
    distance = np.sqrt(gaps[:, :_COLOUR_BYTES].mean(axis=1) + gaps[:, _COLOUR_BYTES:].mean(axis=1))
    return np.asarray(np.maximum(0, 1 - distance / _UNRELATED_DISTANCE), np.float32)


def _with_picture(data: bytes, use: Callable[[Picture], T], check: Callable[[Size], None] = lambda size: None) -> T:
    """Give `use` the picture, with its header read and its pixels not yet, in one of the threads that decode."""

    def opened(work: Callable[[Picture], U]) -> U:
        with PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            return work(picture)

    try:
        size = _SMALL_DECODERS.submit(opened, lambda picture: picture.size).result()
        check(size)
        decoders = _SMALL_DECODERS if math.prod(size) <= _SMALL_PIXELS else _LARGE_DECODER
        return decoders.submit(opened, use).result()
    except (UnreadableImage, MemoryError):
        raise
    except PIL.UnidentifiedImageError:
        raise UnreadableImage("it is not a JPEG, PNG, WebP, GIF, BMP or TIFF file") from None
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        raise UnreadableImage("it has more pixels than can safely be decoded") from None
    except Exception:  # Pillow's decoders raise a dozen kinds, some of which quote the file.
        raise UnreadableImage("the file is broken or cut off") from None


def _resized(image: Image, choose_size: Callable[[Size], Size]) -> Picture:
    def resize(picture: Picture) -> Picture:
        if picture.format == "TIFF":
            picture.load()  # Pillow turns a TIFF upright as it loads, which changes its size.
        size = choose_size(picture.size)
        # A JPEG decodes straight to a fraction of its size, rounded up; the box says where the picture really ends.
        draft = picture.draft(None, (max(size[0], 1024), max(size[1], 1024)))
        if _is_huge(picture) and size[0] <= picture.width / 2 and size[1] <= picture.height / 2:
            page, draft = _halved_on_white(picture, image.data), None
        else:
            page = _on_white(picture)
        small = page.resize(size, Resampling.LANCZOS, draft[1] if draft else None, reducing_gap=4)
        small.info.clear()
        return small if (turn := _upright_turn(picture)) is None else small.transpose(turn)

    return _with_picture(image.data, resize)


def _upright_turn(picture: Picture) -> Transpose | None:
    try:
        return _UPRIGHT.get(picture.getexif().get(ExifTag.Orientation, 1))
    except Exception:  # Viewers show a picture whose metadata is broken, and so do we.
        return None


def _on_white(picture: Picture) -> Picture:
    if picture.mode.startswith("I;16"):
        # Pillow's own conversion clips to 255, which leaves the picture white.
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture if picture.mode == "RGB" else picture.convert("RGB")
    layer = picture if picture.mode == "RGBA" else picture.convert("RGBA")
    page = PIL.Image.new("RGB", picture.size, "white")
    page.paste(layer, mask=layer)
    return page


def _is_huge(picture: Picture) -> bool:
    return math.prod(picture.size) > _WHOLE_PIXELS


def _halved_webp(data: bytes) -> Picture:
    """libvips scales as it decodes. It is loaded only now, since few servers ever meet such a picture."""
    import pyvips

    pyvips.cache_set_max(0)
    half = pyvips.Image.webpload_buffer(data, scale=0.5, access="sequential", fail_on="error")
    return PIL.Image.fromarray(half.numpy())


def _halved_on_white(picture: Picture, data: bytes) -> Picture:
    if picture.format == "WEBP":
        return _on_white(_halved_webp(data))
    width, height = picture.size
    page = PIL.Image.new("RGB", (math.ceil(width / 2), math.ceil(height / 2)))
    for top in range(0, height, _STRIP_ROWS):
        strip = picture.crop((0, top, width, min(top + _STRIP_ROWS, height)))
        page.paste(_on_white(strip).reduce(2), (0, top // 2))
    return page


def _scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _spectrum(channel: NDArray[np.float64], waves: int) -> NDArray[np.float64]:
    """The lowest cosine waves, weighted by frequency so that a shared layout does not drown what is written on it."""
    frequencies = np.arange(waves)
    basis = np.cos(np.pi * np.outer(frequencies, np.arange(_THUMBNAIL_SIDE) + 0.5) / _THUMBNAIL_SIDE)
    amplitudes = basis @ channel @ basis.T * (2 / _THUMBNAIL_SIDE)
    return np.ravel(amplitudes * np.hypot.outer(frequencies, frequencies))


@cache
def _projection(length: int) -> NDArray[np.float64]:
    """Random signs, which keep distances. They come from a hash, as NumPy's streams may change between versions."""
    noise = np.frombuffer(hashlib.shake_128(b"fingerprint").digest(_DETAIL_BYTES * length), np.uint8)
    return np.where(noise & 1, 1.0, -1.0).reshape(_DETAIL_BYTES, length)
