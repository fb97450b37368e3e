"""What a hook needs of the slow libraries, worked out once and kept in a file: the server's URL and the detectors."""

from __future__ import annotations

import sys
from pathlib import Path

from minutebook_common.settings import DEFAULT_URL, base_url, key_header, variable
from minutebook_hooks import state
from minutebook_hooks.masking import Detector


def server() -> tuple[str, dict[str, str]]:
    """Its URL, and the header with its key. The key is never written down."""
    name = f"prepared/{state.digest('url', variable('URL'))}"
    if (kept := state.read(name)) is None:
        try:
            kept = {"url": base_url(variable("URL") or DEFAULT_URL)}
        except ValueError as error:
            kept = {"complaint": str(error)}  # kept too, or each hook would be slow until it is mended
        state.write(name, kept)
    if "complaint" in kept:
        raise state.Trouble(kept["complaint"])
    try:
        return kept["url"], key_header(variable("API_KEY"), variable("AUTH_SCHEME"))
    except ValueError as error:
        raise state.Trouble(error) from None


def detectors() -> list[Detector]:
    """The file's name follows their source and this environment, so an upgrade renews it."""
    name = f"prepared/{state.digest(Path(__file__).with_name('detectors.py').read_bytes(), sys.prefix)}"
    if (kept := state.read(name)) is None:
        from minutebook_hooks.detectors import detectors

        state.write(name, kept := detectors())
    return [Detector(*detector) for detector in kept]
