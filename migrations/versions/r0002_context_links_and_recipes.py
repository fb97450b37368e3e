"""A passage's context and links, what each enricher has seen, and what an upgrade needs."""

from alembic import op

revision = "0002"
down_revision = "0001"

_CHANGES = (
    "ALTER TABLE requests ADD enriched jsonb",
    "ALTER TABLE notes ADD cites text[], ADD replaces text[], ADD enricher text",
    "ALTER TABLE passages ADD position integer, ADD context text[], ADD links bytea",
    "CREATE TABLE recipes (key uuid PRIMARY KEY, recipe jsonb NOT NULL)",
    "INSERT INTO recipes SELECT key, recipe FROM index_record",
    """CREATE UNLOGGED TABLE heartbeat (
        single boolean PRIMARY KEY CONSTRAINT one_heartbeat CHECK (single),
        at timestamptz NOT NULL
    )""",
)


def upgrade() -> None:
    for change in _CHANGES:
        op.execute(change)
