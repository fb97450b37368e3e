"""What a hook needs of the slow libraries, worked out once and kept in a file: the server and the detectors."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from typing import NamedTuple

from minutebook_hooks import state
from minutebook_hooks.masking import Detector

KEY = "<key>"
"""Stands for the key in `headers`. The key itself is never written down."""


class Server(NamedTuple):
    url: str
    headers: dict[str, str]
    proxied: bool


def server() -> Server:
    name = f"prepared/{state.digest(Server._fields, state.variable('URL'), state.variable('AUTH_SCHEME'))}"
    if (kept := state.read(name)) is None:
        state.write(name, kept := _server_or_complaint())  # a complaint too, or each hook would be slow until then
    if isinstance(kept, str):
        raise state.Trouble(kept)
    return Server(*kept)


def _server_or_complaint() -> Server | str:
    from minutebook_client.protocol import Protocol
    from minutebook_client.settings import key_header

    try:
        protocol = Protocol(None, "", None, 0, 0)
        headers = key_header(KEY, state.variable("AUTH_SCHEME") or "bearer")
    except ValueError as error:
        return str(error)
    return Server(protocol.url, headers, protocol.http_options["trust_env"])


def detectors() -> list[Detector]:
    """The file's name follows their source and this environment, so an upgrade renews it."""
    package = importlib.util.find_spec("minutebook_client")
    assert package and package.origin
    source = (Path(package.origin).parent / "capture/detectors.py").read_bytes()
    name = f"prepared/{state.digest(source, sys.prefix)}"
    if (kept := state.read(name)) is None:
        from minutebook_client.capture.detectors import detectors

        state.write(name, kept := detectors())
    return [Detector(*detector) for detector in kept]
