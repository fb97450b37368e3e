"""Connections, and the boundary at which the driver's errors become Minutebook's."""

import logging
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, exc, make_url

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.errors import DatabaseUnavailable

logger = logging.getLogger(__name__)

POOL_WAIT_SECONDS = 30
ROWS_A_PAGE = 2000
# Without these, a database that vanishes from the network holds a thread for a quarter of an hour.
_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
# SQLSTATE classes that pass: connection, transaction state (read-only after a failover), rollback, resources,
# locks, shutdown and I/O.
_PASSING = ("08", "25", "40", "53", "55", "57", "58")
_NEEDED_ON_ARM = {"sve", "asimdfhm"}
"""The embedded pgvector's Arm build uses these in every distance, unguarded. Neoverse N1 (Graviton2, Ampere Altra) has
neither, and Postgres would die of an illegal instruction. Storing and sending vectors uses neither."""
_CPU_INFO = Path("/proc/cpuinfo")
_THIS_MACHINE = (None, "localhost", "127.0.0.1", "::1")


class _BinaryCursor(psycopg.Cursor[Any]):
    """Results are mostly packed bytes, which the text format would spell out in hex."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.format = psycopg.pq.Format.BINARY


def parse_url(text: str) -> URL:
    try:
        url = make_url(text.strip())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise ConfigurationError("database_url: write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
    if "@" in (url.host or ""):  # the rest of a password, which an error about the host would show
        raise ConfigurationError("database_url: write an @ in the password as %40")
    return url.set(drivername="postgresql+psycopg")


def make_engine(url: str, connections: int, **driver: Any) -> Engine:
    parsed = parse_url(url)
    defaults = {name: value for name, value in _TIMEOUTS.items() if name not in parsed.query}
    return create_engine(
        parsed,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=POOL_WAIT_SECONDS,
        pool_use_lifo=True,
        hide_parameters=True,
        use_native_hstore=False,
        isolation_level="AUTOCOMMIT",
        # A prepared statement is session state, which PgBouncer's transaction mode does not keep.
        connect_args={**defaults, "prepare_threshold": None, "client_encoding": "utf8", **driver},
    )


def run(connection: Connection, statement: str, values: Mapping[str, object] | None = None) -> Sequence[Any]:
    """Its rows, as tuples. For a request's own statements, which cost less than SQLAlchemy's layer would."""
    driver: Any = connection.connection.driver_connection
    try:
        cursor = driver.execute(statement, values)
        return cursor.fetchall() if cursor.rownumber is not None else []
    except psycopg.Error:
        if driver.closed:  # The idle connections are as dead, and each would fail a request.
            connection.invalidate()
            connection.engine.dispose()
        raise


def pages(connection: Connection, statement: str, values: Mapping[str, object]) -> Iterator[Sequence[Any]]:
    """Its rows, some at a time, as they stood at the first. In a transaction, which can have one such at a time."""
    run(connection, f"DECLARE pages NO SCROLL CURSOR FOR {statement}", values)
    while rows := run(connection, f"FETCH {ROWS_A_PAGE} FROM pages"):
        yield rows
    run(connection, "CLOSE pages")


class Database:
    def __init__(self, url: str, connections: int) -> None:
        self._url = url
        self._engine = make_engine(url, connections, cursor_factory=_BinaryCursor)
        self.pgvector_computes = _pgvector_computes(self._engine.url)

    def another(self, connections: int) -> "Database":
        """The same database, with connections of its own."""
        return Database(self._url, connections)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.TimeoutError:
            raise DatabaseUnavailable("every database connection is busy") from None
        except (exc.DBAPIError, psycopg.Error) as error:
            cause = getattr(error, "orig", error)
            state = getattr(cause, "sqlstate", None) or ""
            if not (state.startswith(_PASSING) or isinstance(cause, psycopg.OperationalError)):
                raise
            # The driver's message can quote a row.
            logger.warning("database error", extra={"error": type(cause).__name__, "sqlstate": state})
            full = isinstance(cause, psycopg.errors.DiskFull)
            raise DatabaseUnavailable("the database's disk is full" if full else "the database is away") from None

    def fetch(self, statement: str, values: Mapping[str, object] | None = None) -> Sequence[Any]:
        """The rows of one statement that stands alone."""
        with self.connect() as connection:
            return run(connection, statement, values)

    @contextmanager
    def transaction(self, snapshot: bool = False) -> Iterator[Connection]:
        """Commits on leaving. A snapshot is read-only, and sees one moment throughout."""
        # Spelled out, so that a database's own default cannot change what the locks mean.
        level = "REPEATABLE READ, READ ONLY" if snapshot else "READ COMMITTED"
        with self.connect() as connection:
            connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL {level}")
            yield connection  # on an error, the pool rolls back
            connection.commit()

    def close(self) -> None:
        """Drop the idle connections. New ones are opened as they are needed."""
        self._engine.dispose()


def _pgvector_computes(url: URL) -> bool:
    """Any Postgres on this machine may be an embedded one, reached by its URL or through a pooler."""
    if (platform.system(), platform.machine()) != ("Linux", "aarch64") or url.host not in _THIS_MACHINE:
        return True
    return set(_CPU_INFO.read_text().split()) >= _NEEDED_ON_ARM
