"""Reads the text in images with rapidocr, which ships models for English and Chinese."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.metadata import distribution
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from minutebook_indexing.add.enrichers.image_notes import note_images, once_an_image
from minutebook_indexing.data.images import decode
from minutebook_indexing.data.messages import Image, Message, Note
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.models.loading import Lazy, cores, require
from minutebook_indexing.protocols import History, ModelCard, Unit, Warn

Pixels = NDArray[np.uint8]
logger = logging.getLogger(__name__)

_PRODUCER = "OCR"
# Finding lines takes time and memory by area, and works on print too small to read. So lines are found on a small
# copy of the picture, and read from a large one.
_FINDING_PIXELS = 800_000
_READING_PIXELS = 4_000_000
_MAX_SIDE = 6000
# The detector finds nothing in a picture that is all text, edge to edge.
_MIN_SIDE = 96
_WIDEST_GAP = 64
# Reading takes time by the length of a line, measured in line heights. A full page of print has about 3,000.
_MAX_TOTAL_LENGTH = 6000
_MAX_LINE_LENGTH = 150
# Shapes and textures read as stray characters, with less confidence than print.
_MIN_CONFIDENCE = 0.7
_LOOKALIKES = frozenset("oO0Q8DCcIl1口〇一二三十日田回品")
# Print the right way up reads at least this surely, so the other way need not be tried.
_SURE = 0.97
_SAMPLE_LINES = 2
# Lines whose middles are within this share of their height stand in one row.
_ROW_SLACK = 0.6
# Half the cores stay free for text requests, and each reader takes some 400 MB.
_MOST_READERS = 4


class _Box(NamedTuple):
    """A line of text that was detected but not yet read."""

    corners: NDArray[np.float32]
    """Clockwise from the top left."""
    strip: Pixels
    """Its pixels, straightened; turned a quarter to the left if the line runs up or down."""

    @property
    def length(self) -> float:
        return float(self.strip.shape[1] / self.strip.shape[0])

    @property
    def is_tall(self) -> bool:
        width, height = np.linalg.norm(self.corners[[1, 3]] - self.corners[0], axis=1)
        return bool(height >= 1.5 * width)


class Ocr(Unit):
    """Reads the text in each image of an Add or a query. The models load on first use."""

    _engine: Lazy[Any]
    _readers: ThreadPoolExecutor
    _read_once: Callable[[Image], str | None]

    def model_post_init(self, context: Any) -> None:
        require("OCR", ["rapidocr", "onnxruntime"], "rapidocr onnxruntime")
        self._engine = Lazy(_load_engine)
        self._readers = ThreadPoolExecutor(min(_MOST_READERS, max(1, cores() // 2)), "ocr")
        self._read_once = once_an_image(self._try_reading)

    @cached_property
    def card(self) -> ModelCard:
        package = distribution("rapidocr")
        # The installer has already hashed the model files.
        hashes = sorted(file.hash.value for file in package.files or () if file.suffix == ".onnx" and file.hash)
        return ModelCard("rapidocr", f"{package.version}+{hashlib.sha256(''.join(hashes).encode()).hexdigest()[:12]}")

    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> list[Note]:
        def describe(images: list[Image]) -> Iterator[str]:
            for text in map(self._read_once, images):
                if text is None:
                    warn("OCR failed on an image; it is stored without its text")
                yield text or ""

        return note_images(messages, history, describe, _PRODUCER, self.card.revision)

    def read(self, image: Image) -> str:
        return self._read_once(image) or ""

    def _try_reading(self, image: Image) -> str | None:
        engine = self._engine.get()
        try:
            # One image at a time, so that requests take turns.
            return self._readers.submit(_read, engine, image).result()
        except MemoryError:
            raise ModelUnavailable("OCR ran out of memory") from None
        except Exception as error:  # It would fail again on each retry, and the Add with it.
            logger.warning("OCR failed on an image with %s", type(error).__name__)
            return None


def _load_engine() -> Any:
    settings = {
        "Global.log_level": "critical",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        # By default the short side is scaled up, which takes a narrow picture to gigabytes.
        "Det.limit_type": "max",
        "Det.limit_side_len": _MAX_SIDE,
        "Global.use_vertical_padding": False,
        # A batch pads its lines to the longest.
        "Rec.rec_batch_num": 1,
    }
    try:
        import onnxruntime
        from rapidocr import RapidOCR

        onnxruntime.disable_telemetry_events()  # for a program that imported it before this package
        engine = RapidOCR(params=settings)
        # Its models load lazily. A fault in one must show here, not pass for a fault of some image.
        blank = np.zeros((_MIN_SIDE, _MIN_SIDE, 3), np.uint8)
        _find_lines(engine, blank)
        engine.recognize_txt([blank])
    except Exception as error:
        logger.exception("rapidocr cannot be loaded")
        raise ModelUnavailable("OCR cannot be loaded; the server's log says why") from error
    return engine


def _read(engine: Any, image: Image) -> str:
    pixels = np.asarray(decode(image, _READING_PIXELS, _MAX_SIDE))[:, :, ::-1]  # OpenCV's order is BGR.
    pixels = _close_gaps(_close_gaps(pixels).swapaxes(0, 1)).swapaxes(0, 1)
    margins = [(max(0, _MIN_SIDE - side) // 2,) * 2 for side in pixels.shape[:2]]
    pixels = np.ascontiguousarray(np.pad(pixels, [*margins, (0, 0)], mode="edge"))
    corners = _find_lines(engine, pixels)
    boxes = _cut_out(engine, pixels, corners)
    if turns := _quarter_turns(engine, boxes):
        boxes = _cut_out(engine, pixels, np.roll(corners, -turns, axis=1))
    rows = (" ".join(filter(None, (_read_line(engine, box) for box in row))) for row in _rows(boxes))
    text = "\n".join(filter(None, rows))
    return "" if _is_junk(text) else text


def _close_gaps(pixels: Pixels) -> Pixels:
    """Shorten each run of equal rows. The detector overlooks a few lines on a screen that is otherwise blank."""
    rows = np.arange(len(pixels))
    differs = np.r_[True, (pixels[1:] != pixels[:-1]).any(axis=(1, 2))]
    run_starts = np.maximum.accumulate(np.where(differs, rows, 0))
    return pixels.compress(rows - run_starts < _WIDEST_GAP, axis=0)


def _find_lines(engine: Any, pixels: Pixels) -> NDArray[np.float32]:
    """The four corners of each line."""
    from rapidocr.main import RapidOCRError

    picture = PIL.Image.fromarray(pixels)
    scale = min(1, math.sqrt(_FINDING_PIXELS / math.prod(picture.size)))
    small = picture.resize((round(picture.width * scale), round(picture.height * scale)), PIL.Image.Resampling.LANCZOS)
    try:
        _, found = engine.detect_and_crop(np.asarray(small), {})
    except RapidOCRError:  # Its way to say that there is no text.
        return np.empty((0, 4, 2), np.float32)
    return np.asarray(found.boxes / scale, np.float32)


def _cut_out(engine: Any, pixels: Pixels, corners: NDArray[np.float32]) -> list[_Box]:
    """The lines, largest print first, as many as there is time to read."""
    strips = engine.crop_text_regions(pixels, corners)
    boxes = [box for box in map(_Box, corners, strips) if box.length <= _MAX_LINE_LENGTH]
    boxes.sort(key=lambda box: -box.strip.shape[0])
    # The recogniser pads a short line to this length.
    lengths = np.cumsum([max(box.length, 7) for box in boxes])
    return boxes[: np.searchsorted(lengths, _MAX_TOTAL_LENGTH)]


def _quarter_turns(engine: Any, boxes: list[_Box]) -> int:
    """How many turns to the left set the picture upright: the lines give the axis, and trial reading the sense."""
    sideways = sum(box.length if box.is_tall else -box.length for box in boxes) > 0
    sample = sorted((box for box in boxes if box.is_tall == sideways), key=lambda box: -box.strip.size)[:_SAMPLE_LINES]
    # The start of a line is enough to tell.
    strips = [box.strip[:, : 12 * box.strip.shape[0]] for box in sample]
    if not strips:
        return 0
    as_found = np.mean([_recognise(engine, strip)[1] for strip in strips])
    flipped = as_found < _SURE and np.mean([_recognise(engine, np.rot90(strip, 2))[1] for strip in strips]) > as_found
    return int(sideways) + 2 * int(flipped)


def _rows(boxes: list[_Box]) -> list[list[_Box]]:
    """Group lines into reading order, so that a price stays beside its item."""
    if not boxes:
        return []
    # A photo is rarely level, so places are measured along and across its lines.
    along = np.sum([box.corners[1] - box.corners[0] for box in boxes], axis=0)
    down = np.array([-along[1], along[0]]) / np.linalg.norm(along)
    rows: list[list[_Box]] = []
    bottom = -np.inf
    for box in sorted(boxes, key=lambda box: box.corners.mean(axis=0) @ down):
        middle = box.corners.mean(axis=0) @ down
        if middle > bottom:
            rows.append([])
            bottom = middle + _ROW_SLACK * box.strip.shape[0]
        rows[-1].append(box)
    return [sorted(row, key=lambda box: box.corners[0] @ along) for row in rows]


def _read_line(engine: Any, box: _Box) -> str:
    text, confidence = _recognise(engine, box.strip)
    if box.is_tall and confidence < _SURE:  # A spine or an axis label may run either way.
        text, confidence = max((text, confidence), _recognise(engine, np.rot90(box.strip, 2)), key=lambda read: read[1])
    return text if confidence >= _MIN_CONFIDENCE and any(map(str.isalnum, text)) else ""


def _recognise(engine: Any, strip: Pixels) -> tuple[str, float]:
    result = engine.recognize_txt([np.ascontiguousarray(strip)])
    return result.txts[0].strip(), float(result.scores[0])


def _is_junk(text: str) -> bool:
    """Whether all that was read could be shapes: lone characters, or rings and bars that are not a number."""
    return not any(len(word) > 1 and (word.isdigit() or set(word) - _LOOKALIKES) for word in text.split())
