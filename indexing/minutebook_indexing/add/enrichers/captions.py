"""Captions for images, by a hosted vision model."""

import base64
import io
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, ClassVar, Literal

import PIL.Image
from pydantic import Field

from minutebook_indexing.add.enrichers.image_notes import note_images, once_an_image
from minutebook_indexing.data.images import Picture, decode
from minutebook_indexing.data.messages import Image, Message, Note
from minutebook_indexing.models.chat import ChatUnit, printable_line, released_prompt
from minutebook_indexing.models.provider import Misconfigured, Rejected
from minutebook_indexing.protocols import History, Warn

logger = logging.getLogger(__name__)

_PRODUCER = "caption model"
_PROMPT = "caption-1"
# The provider scales a picture down to this before the model sees it, so more is only upload time.
_SIDE_BY_DETAIL = {"low": 512, "high": 2048}
_MAX_REPLY_TOKENS = 300


class Captions(ChatUnit):
    """Has a vision model describe each distinct image, so that it is found by what it shows."""

    detail: Literal["low", "high"] = "low"
    """How closely the model looks. "high" sees small things, for several times the tokens."""
    parallel: int = Field(8, ge=1)
    """How many images may be with the model at once."""

    prompt: ClassVar[str] = released_prompt(_PROMPT)
    _workers: ThreadPoolExecutor
    _caption_once: Callable[[Image], str]

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        self._workers = ThreadPoolExecutor(self.parallel, "caption")
        self._caption_once = once_an_image(self._caption)

    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> list[Note]:
        def describe(images: list[Image]) -> Iterator[str]:
            context = copy_context()  # It counts what this Add has spent.
            captions = self._workers.map(lambda image: context.copy().run(self._caption_once, image), images)
            for _ in images:
                try:
                    if (caption := next(captions, None)) == "":
                        warn(f"{self.model} refused to caption an image; it is stored without a caption")
                except Misconfigured as error:  # every retry would fail alike, and the images would never be stored
                    logger.warning("no caption was made", extra={"reason": str(error)})
                    warn(f"{error}; images are stored without captions")
                    caption = None
                yield caption or ""

        return note_images(messages, history, describe, _PRODUCER, f"{self.model}/{_PROMPT}")

    def _caption(self, image: Image) -> str:
        """Return "" for an image that is refused for good."""
        side = _SIDE_BY_DETAIL[self.detail]
        picture = decode(image, side**2, side)
        try:
            return self._show(picture)
        except Rejected as rejection:
            if rejection.filtered:
                return ""
        # A service that rejects even a blank page is rejecting us, which is an outage.
        self._show(PIL.Image.new("RGB", (64, 64), "white"))
        try:
            return self._show(picture)
        except Rejected:
            return ""

    def _show(self, picture: Picture) -> str:
        # Written anew, the file is upright and carries no metadata, such as where it was taken.
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=90)
        url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        part = {"type": "image_url", "image_url": {"url": url, "detail": self.detail}}
        return printable_line(self.ask([part], retry=True, max_tokens=_MAX_REPLY_TOKENS))
