"""An enricher that stops an Add where a test wants it, so that races can be run in a chosen order."""

import time
import uuid
from pathlib import Path

from minutebook_indexing import ModelUnavailable, Note
from tests.servers import eventually

KEYS = "first-key", "second/Key=", "clé"
PLACES = 8
"""The keys of the `guarded` server, and the length of its queues."""
_GIVE_UP_SECONDS = 60


class Obedient:
    """Runs in the server, and does what the words of an Add's first message say."""

    def __init__(self, folder):
        self._folder = Path(folder)

    def enrich(self, messages, history, warn):
        text = messages[0].text if messages else ""
        words = text.split(maxsplit=3)[:3]
        if "RECALL" in words:
            yield from (Note(f"earlier: {it.text}", (0,), "recall", "1", cites=(it.id,)) for it in history.recent(5))
        if "CRASH" in words:
            raise RuntimeError(text)
        if "OUTAGE" in words and not (self._folder / "mended").exists():
            raise ModelUnavailable("the model is away", 7)
        for name in (word for word in words if word.startswith("HOLD-")):
            (self._folder / f"{name}.{uuid.uuid4().hex}.arrived").touch()
            deadline = time.monotonic() + _GIVE_UP_SECONDS
            while not (self._folder / name).exists() and time.monotonic() < deadline:
                time.sleep(0.02)


class Turnstile:
    """The test's side. An Add that starts with `word` waits until `release`, or the end of the `with` block."""

    def __init__(self, folder):
        self.word = f"HOLD-{uuid.uuid4().hex}"
        self._folder = folder

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()

    @property
    def arrivals(self):
        return len(list(self._folder.glob(f"{self.word}.*.arrived")))

    def wait(self, arrivals=1):
        eventually(lambda: self.arrivals >= arrivals)

    def release(self):
        (self._folder / self.word).touch()


def obedient(folder):
    """The variables that put the enricher in a server."""
    return {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "MINUTEBOOK_ENRICHERS__OBEDIENT__USE": f"{__name__}:Obedient",
        "MINUTEBOOK_ENRICHERS__OBEDIENT__FOLDER": str(folder),
    }
