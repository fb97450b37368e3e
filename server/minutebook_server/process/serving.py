"""A server's life: check the settings, take the port, ready the database, and run the workers until told to stop."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.method import Method
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.guard import require_frozen
from minutebook_server.metrics import SHARED_FOLDER
from minutebook_server.process.database import own_database, own_folder
from minutebook_server.process.logs import start_logging
from minutebook_server.service.indexer import Indexer
from minutebook_server.service.retention import retention
from minutebook_server.service.scrub import scrub_at_start
from minutebook_server.service.upgrade import upgrade
from minutebook_server.store.database import Database
from minutebook_server.store.embedded import stopped_cleanly
from minutebook_server.store.heartbeat import beating
from minutebook_server.store.migrate import migrate
from minutebook_server.web.access import check_exposure
from minutebook_server.web.app import create_app

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 50
"""On SIGTERM, requests under way get this long to finish."""
KEEP_ALIVE_SECONDS = 130
"""Longer than proxies keep an idle connection, so that they never reuse one as it closes."""
WORKER_START_SECONDS = 120
SWITCH_SECONDS = 0.0005
"""After each text an embedding thread needs the interpreter for a moment. By default it would idle for 5 ms."""
_POLL_SECONDS = 0.01


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """`on_ready` is given the server's URL, in another thread, once it answers."""
    check_exposure(settings)
    start_logging()
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(settings.host, settings.port))
        method = _method(settings)
        method.probe()
        data_dir = own_folder(settings)
        was_clean = data_dir is not None and stopped_cleanly(data_dir)
        url = stack.enter_context(own_database(settings))
        # An upgrade waits for no service, and threads that only analyse slow each other down.
        frozen, indexer = settings.frozen is not None, Indexer(method, threads=1)
        migrate(url, frozen=frozen)
        with closing(Database(url, 2)) as database:
            if data_dir:
                scrub_at_start(database, data_dir, was_clean)
            upgrade(database, indexer, frozen, logger.info)
            stack.enter_context(beating(database, indexer.key))
        if settings.retention_days:
            stack.enter_context(retention(url, settings.retention_days))

        threading.Thread(target=_announce, args=(listener.getsockname(), on_ready), daemon=True).start()
        # uvicorn drains on SIGTERM and then raises it again. That is how a server is meant to end.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if settings.workers == 1:
            uvicorn.Server(_config(partial(_worker, settings, url, method))).run([listener])
        else:
            del method, indexer
            os.environ[SHARED_FOLDER] = stack.enter_context(TemporaryDirectory(prefix="minutebook-metrics-"))
            _Workers(_config(partial(_worker, settings, url), settings.workers), sockets=[listener]).run()


class _Workers(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # While the parent holds a worker's end of the pipe, it waits for a dead one's answer as long as for a slow one.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()


def _method(settings: Settings) -> Method:
    """Checked in each worker too, since one that is restarted loads whatever is on the disk by then."""
    method = Method(settings)
    require_frozen(settings, method)
    return method


def _worker(settings: Settings, url: str, method: Method | None = None) -> ASGIApp:
    start_logging()
    app = create_app(settings, method or _method(settings), url)
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # what was imported stays, and every full collection would walk it
    return app


def _config(factory: Callable[[], ASGIApp], workers: int = 1) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        ws="none",
        # uvloop accepts one connection a round, so that /health would wait a second behind a few hundred clients.
        loop="asyncio",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=WORKER_START_SECONDS,
    )


def _bind(host: str, port: int) -> socket.socket:
    """Before anything slow, so that a port in use is known at once. Connections are refused until uvicorn listens."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        reason = getattr(error, "strerror", None) or "not an address"
        raise ConfigurationError(f"Cannot listen on {host!r}, port {port} ({reason}): see --host and --port") from None
    return listener


def _announce(address: tuple[Any, ...], on_ready: Callable[[str], None]) -> None:
    host, port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0]), address[1]
    while not _answers(host, port):
        time.sleep(_POLL_SECONDS)
    on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")


def _answers(host: str, port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection(host, port)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
