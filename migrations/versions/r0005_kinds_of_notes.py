"""A note's kind, and the notes that it supersedes."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("ALTER TABLE notes ADD kind text, ADD supersedes text[]")
