"""Work that goes on beside the requests."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def background(name: str, loop: Callable[[threading.Event], object], stop_seconds: float) -> Iterator[None]:
    """Runs `loop` in a thread. When the block ends its event is set, and it gets that long to return."""
    stopping = threading.Event()
    thread = threading.Thread(target=loop, args=(stopping,), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(stop_seconds)
