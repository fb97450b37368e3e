"""Brings a database to the current schema, or says plainly why it cannot be used."""

import logging
from importlib.resources import files

from sqlalchemy import Connection, exc

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store.database import make_engine, parse_url

logger = logging.getLogger(__name__)

VERSION_TABLE = "minutebook_version"
# Held to the end of the transaction, so of two servers that start at once, one migrates and the other waits.
_LOCK = "SELECT pg_advisory_xact_lock(hashtext('minutebook migrations'))"
_FIRST_WITH_HALFVEC = (0, 7)


def migrate(url: str, create: bool = True, frozen: bool = False) -> None:
    """Without `create`, a database that Minutebook has never used is refused. If `frozen`, so is an older one."""
    engine = make_engine(url, 1)
    shown = parse_url(url).set(drivername="postgresql", query={}).render_as_string()
    try:
        with engine.connect().execution_options(isolation_level="READ COMMITTED") as connection, connection.begin():
            connection.exec_driver_sql(_LOCK)
            before = _revision(connection)
            if not (create or before):
                raise ConfigurationError(f"The database {shown} holds no Minutebook tables: check its name")
            _check_settings(connection)
            _ensure_pgvector(connection)
            _upgrade(connection)
            if frozen and before not in (None, _revision(connection)):  # which rolls the migration back
                raise ConfigurationError(
                    f"The database {shown} is an earlier release's, and a frozen server never upgrades itself: "
                    "run `minutebook reindex` with the same flags"
                )
    except exc.DBAPIError as error:
        verb = "reach" if isinstance(error, exc.OperationalError) else "set up"
        reason = str(error.orig).strip().partition("\n")[0]
        raise ConfigurationError(f"Cannot {verb} the database {shown}: {reason}") from None
    finally:
        engine.dispose()


def _revision(connection: Connection) -> str | None:
    if connection.exec_driver_sql(f"SELECT to_regclass('{VERSION_TABLE}')").scalar() is None:
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def _check_settings(connection: Connection) -> None:
    encoding, fsync, commit = connection.exec_driver_sql(
        "SELECT current_setting('server_encoding'), current_setting('fsync'), current_setting('synchronous_commit')"
    ).one()
    if encoding != "UTF8":
        raise ConfigurationError(f"The database's encoding is {encoding}: create one with ENCODING 'UTF8'")
    if "off" in (fsync, commit):
        logger.warning("fsync or synchronous_commit is off in this database, so a crash can lose acknowledged Adds")


def _ensure_pgvector(connection: Connection) -> None:
    found = connection.exec_driver_sql(
        "SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'"
    ).first()
    if found is None:
        raise ConfigurationError("The database lacks pgvector: install that extension on the Postgres server")
    version = found.installed_version or found.default_version
    if tuple(map(int, version.split(".")[:2])) < _FIRST_WITH_HALFVEC:
        raise ConfigurationError(f"The database has pgvector {version}: upgrade it to 0.7 or later")
    if not found.installed_version:
        try:
            connection.exec_driver_sql("CREATE EXTENSION vector")
        except exc.ProgrammingError:
            raise ConfigurationError("pgvector is not enabled: have a superuser run CREATE EXTENSION vector") from None


def _upgrade(connection: Connection) -> None:
    # Only the process that migrates pays for importing these.
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(files("minutebook_migrations")).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise ConfigurationError("The database was written by a later Minutebook: upgrade this one") from None
