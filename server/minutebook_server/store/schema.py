"""The tables. A test proves that the migrations build exactly these."""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData()


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _of_user(name: str, key: tuple[str, ...], *contents: Any) -> Table:
    """There are no foreign keys: each would cost a lookup a row, and every writer holds the user's lock anyway."""
    return Table(name, metadata, _required("user_key", Uuid), *contents, PrimaryKeyConstraint("user_key", *key))


# What was sent, and what was paid for.

users = _of_user(
    "users",
    (),
    _required("user_id", LargeBinary),
    _required("epoch", Uuid),  # random, and new whenever passages go or change, so no cache can mistake the two
    _required("recipe", Uuid),  # the key of the recipe that built this user's index
    _required("requests", Integer),
    _required("messages", Integer),
    _required("passages", Integer),
    _required("vector_sum", LargeBinary),  # little-endian float32; empty until there is a vector
    _required("written_at", DateTime(timezone=True)),
    CheckConstraint("passages <= 33554432", "passages_fit_postings"),
)
requests = _of_user(
    "requests",
    ("request_key", "digest"),
    _required("request_key", Uuid),
    _required("digest", LargeBinary),  # a version byte, then a hash of the payload
    _required("number", Integer),  # from 0, in the order of arrival
    _required("request_id", LargeBinary),
    _required("session_id", LargeBinary),
    _required("received_at", DateTime(timezone=True)),
    Column("enriched", JSONB),  # the version of each enricher that has read it, by name
    UniqueConstraint("user_key", "number", name="requests_in_order"),
)
messages = _of_user(
    "messages",
    ("request", "position"),
    _required("request", Integer),
    _required("position", Integer),  # an erased message leaves a gap
    _required("role", Text),
    Column("time", BigInteger),  # Unix milliseconds
    _required("parts", JSONB),  # a list of texts and of {"image": hex digest}
    Column("utc_offset", SmallInteger),  # minutes
    Column("name", Text),
)
images = _of_user(
    "images",
    ("digest",),
    _required("digest", LargeBinary),
    _required("media_type", Text),
    _required("data", LargeBinary),
)
notes = _of_user(
    "notes",
    ("request", "position"),
    _required("request", Integer),
    _required("position", Integer),
    _required("text", Text),
    _required("sources", ARRAY(Integer)),
    _required("producer", Text),
    _required("version", Text),
    Column("image", LargeBinary),
    Column("cites", ARRAY(Text)),  # ids of messages
    Column("replaces", ARRAY(Text)),
    Column("enricher", Text),
    Column("kind", Text),
    Column("supersedes", ARRAY(Text)),  # ids of notes
    Index("notes_by_image", "user_key", "image"),
)

# The index, which can be rebuilt from those.

passages = _of_user(
    "passages",
    ("number",),
    _required("number", Integer),  # from 0, without gaps
    _required("request", Integer),
    _required("id", Text),
    _required("speaker", Text),
    Column("time", BigInteger),
    _required("text", Text),
    Column("image", LargeBinary),
    _required("producer", Text),
    _required("traits", LargeBinary),
    Column("fingerprint", LargeBinary),
    Column("position", Integer),  # of its message in the request
    Column("context", ARRAY(Text)),
    Column("links", LargeBinary),  # the other messages that a note rests on
    Column("lead", Text),
)
# Apart from the text, so that a scan reads nothing else. With no declared dimension, any embedder fits.
vectors = _of_user("vectors", ("number",), _required("number", Integer), _required("vector", HALFVEC()))
postings = _of_user(
    "postings",
    ("term", "block"),
    _required("term", Text(collation="C")),
    _required("block", Integer),
    _required("entries", LargeBinary),  # see postings.py
)
summaries = _of_user(
    "summaries",
    ("key",),
    _required("key", Uuid),
    _required("notes", JSONB),
    _required("made_at", DateTime(timezone=True)),
)

USER_TABLES = (users, requests, messages, images, notes, passages, vectors, postings, summaries)

# About the database as a whole.

index_record = Table(
    "index_record",
    metadata,
    Column("single", Boolean, CheckConstraint("single", "one_index_record"), primary_key=True),
    _required("key", Uuid),
    _required("recipe", JSONB),
    _required("complete", Boolean),  # false from the start of a reindex to its end
)
# Each that the record has held, so that it can be told whether a user's vectors are still good.
recipes = Table("recipes", metadata, Column("key", Uuid, primary_key=True), _required("recipe", JSONB))
# When a server or a reindex last used the record's recipe. Unlogged, so that a beat costs the disk nothing.
heartbeat = Table(
    "heartbeat",
    metadata,
    Column("single", Boolean, CheckConstraint("single", "one_heartbeat"), primary_key=True),
    _required("at", DateTime(timezone=True)),
    prefixes=["UNLOGGED"],
)
# No user id: after a delete, no table may hold a trace of who it was.
deletions = Table(
    "deletions",
    metadata,
    Column("id", Uuid, primary_key=True),
    _required("deleted_at", DateTime(timezone=True)),
    _required("cause", Text),
    _required("counts", JSONB),
)
