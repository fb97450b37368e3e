"""The first schema."""

from alembic import op

revision = "0001"
down_revision = None

_SCHEMA = """
CREATE TABLE users (
    user_key uuid PRIMARY KEY,
    user_id bytea NOT NULL,
    epoch uuid NOT NULL,
    recipe uuid NOT NULL,
    requests integer NOT NULL,
    messages integer NOT NULL,
    passages integer NOT NULL CONSTRAINT passages_fit_postings CHECK (passages <= 33554432),
    vector_sum bytea NOT NULL,
    written_at timestamptz NOT NULL
) WITH (fillfactor = 50);
ALTER TABLE users ALTER vector_sum SET STORAGE MAIN;

CREATE TABLE requests (
    user_key uuid NOT NULL,
    request_key uuid NOT NULL,
    digest bytea NOT NULL,
    number integer NOT NULL,
    request_id bytea NOT NULL,
    session_id bytea NOT NULL,
    received_at timestamptz NOT NULL,
    PRIMARY KEY (user_key, request_key, digest),
    CONSTRAINT requests_in_order UNIQUE (user_key, number)
);

CREATE TABLE messages (
    user_key uuid NOT NULL,
    request integer NOT NULL,
    position integer NOT NULL,
    role text NOT NULL,
    time bigint,
    parts jsonb NOT NULL,
    PRIMARY KEY (user_key, request, position)
);

CREATE TABLE images (
    user_key uuid NOT NULL,
    digest bytea NOT NULL,
    media_type text NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (user_key, digest)
);
ALTER TABLE images ALTER data SET STORAGE EXTERNAL;

CREATE TABLE notes (
    user_key uuid NOT NULL,
    request integer NOT NULL,
    position integer NOT NULL,
    text text NOT NULL,
    sources integer[] NOT NULL,
    producer text NOT NULL,
    version text NOT NULL,
    image bytea,
    PRIMARY KEY (user_key, request, position)
);
CREATE INDEX notes_by_image ON notes (user_key, image);

CREATE TABLE passages (
    user_key uuid NOT NULL,
    number integer NOT NULL,
    request integer NOT NULL,
    id text NOT NULL,
    speaker text NOT NULL,
    time bigint,
    text text NOT NULL,
    image bytea,
    producer text NOT NULL,
    traits bytea NOT NULL,
    fingerprint bytea,
    PRIMARY KEY (user_key, number)
);

CREATE TABLE vectors (
    user_key uuid NOT NULL,
    number integer NOT NULL,
    vector halfvec NOT NULL,
    PRIMARY KEY (user_key, number)
) WITH (toast_tuple_target = 8160);
ALTER TABLE vectors ALTER vector SET STORAGE MAIN;

CREATE TABLE postings (
    user_key uuid NOT NULL,
    term text COLLATE "C" NOT NULL,
    block integer NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (user_key, term, block)
) WITH (fillfactor = 80, toast_tuple_target = 8160);

CREATE TABLE summaries (
    user_key uuid NOT NULL,
    key uuid NOT NULL,
    notes jsonb NOT NULL,
    made_at timestamptz NOT NULL,
    PRIMARY KEY (user_key, key)
);

CREATE TABLE index_record (
    single boolean PRIMARY KEY CONSTRAINT one_index_record CHECK (single),
    key uuid NOT NULL,
    recipe jsonb NOT NULL,
    complete boolean NOT NULL
);

CREATE TABLE deletions (
    id uuid PRIMARY KEY,
    deleted_at timestamptz NOT NULL,
    cause text NOT NULL,
    counts jsonb NOT NULL
)
"""


def upgrade() -> None:
    # The storage options keep vectors in their rows, where a scan finds them, and leave room beside the rows that
    # every Add updates, so that an update does not touch the index.
    for statement in _SCHEMA.split(";"):
        op.execute(statement)
