import time
import weakref

import numpy as np

from minutebook_indexing import Image
from minutebook_indexing.add.enrichers.image_notes import once_an_image
from minutebook_indexing.models import retry_cache


def test_a_sweep_frees_what_an_idle_cache_holds_too_long(monkeypatch):
    fresh = once_an_image(lambda image: np.zeros(1))
    monkeypatch.setattr(retry_cache, "KEPT_SECONDS", 0.05)
    stale = once_an_image(lambda image: np.zeros(1))
    kept, dropped = (weakref.ref(describe(Image(b"bytes", "image/png"))) for describe in (fresh, stale))
    time.sleep(0.1)
    assert dropped() is not None
    retry_cache.expire_all()
    assert dropped() is None
    assert kept() is not None
