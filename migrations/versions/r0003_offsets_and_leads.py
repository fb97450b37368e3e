"""A message's offset from UTC, and the start of the sentence that a passage completes."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE messages ADD utc_offset smallint")
    op.execute("ALTER TABLE passages ADD lead text")
