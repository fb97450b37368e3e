"""The part that enrichers of images share: describe each distinct image once, and note it wherever it stands."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from cachetools import cached

from minutebook_indexing.data.messages import Image, Message, Note
from minutebook_indexing.models.retry_cache import RetryCache
from minutebook_indexing.protocols import History

T = TypeVar("T")

_RECENT_IMAGES = 4096


def once_an_image(describe: Callable[[Image], T]) -> Callable[[Image], T]:
    """Remember recent results, as the history has no note from an Add that failed or is still running."""
    recent: RetryCache[T] = RetryCache(_RECENT_IMAGES)
    return cached(recent, lambda image: image.digest, condition=recent.lock)(describe)


def note_images(
    messages: Sequence[Message],
    history: History,
    describe: Callable[[list[Image]], Iterable[str]],
    producer: str,
    version: str,
) -> list[Note]:
    """`describe` gets the images that have no such note yet, and gives a text for each, or "" for no note."""
    places = {(index, image.digest): image for index, message in enumerate(messages) for image in message.images}
    images = {image.digest: image for image in places.values()}
    texts = {
        digest: note.text
        for digest, image in images.items()
        for note in history.notes_on(image)
        if (note.producer, note.version) == (producer, version)
    }
    new = [image for digest, image in images.items() if digest not in texts]
    texts.update(zip((image.digest for image in new), describe(new), strict=True))
    return [Note(texts[digest], (index,), producer, version, digest) for index, digest in places if texts[digest]]
