"""Measure Add, Search, an upgrade, start-up, memory and disk against their limits, in one run on a quiet machine.

It starts a server of its own with the default profile, and takes up to 15 minutes and 4 GB of disk.
"""

import argparse
import os
import platform
import re
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import update

from minutebook_bench.flags import positive
from minutebook_bench.speed.filling import Filler
from minutebook_bench.speed.overhead import SESSION_MESSAGES, Overhead
from minutebook_bench.speed.subject import Subject, serving, timed
from minutebook_bench.suites.history import History
from minutebook_bench.suites.selection import load_suites
from minutebook_common.contract import text_of
from minutebook_indexing.add.recipe import Recipe
from minutebook_indexing.data.messages import Message
from minutebook_indexing.method import Method
from minutebook_indexing.protocols import Embedder
from minutebook_server.config.settings import load_settings
from minutebook_server.store import index_record
from minutebook_server.store.database import Database
from minutebook_server.store.embedded import embedded_postgres, running_url
from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import USER_TABLES, users

SIZES = (600, 6000, 60_000)
QUERIES = 100
ADDS = 15
CROWD_STEP = 150
STARTS = 3
_CPU_INFO = Path("/proc/cpuinfo")
_BARE_SCAN = "SELECT number FROM vectors WHERE user_key = %(user)s ORDER BY vector <#> %(vector)s::halfvec LIMIT 100"


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", default="locomo", help="a suite, as for `minutebook bench recall`")
    parser.add_argument("--tasks", metavar="DATA", help="a suite of trajectories, whose first user is searched too")
    parser.add_argument("--crowd", type=positive, default=1667, help="other users, of 600 passages each")
    parser.add_argument(
        "--against",
        metavar="URL",
        help="measure only the overhead, in turns with this server: a throwaway one on this machine, without a key",
    )


def run(args: argparse.Namespace) -> None:
    histories, tasks = _histories(args.data), _histories(args.tasks)[0] if args.tasks else None
    queries = [text_of(question.wire()["query"]) for question in histories[0].questions[:QUERIES]]
    sent = [message.wire() for history in histories for message in history.messages()]
    messages = [Message(it["role"], (text_of(it["content"]),), it.get("timestamp")) for it in sent]
    method = Method(load_settings(profile="default"))
    assert method.embedder
    others = {"other": Subject(urlsplit(args.against).netloc or args.against, 0)} if args.against else {}
    for other in others.values():
        other.require_reachable()

    print(f"machine: {machine()}")
    with TemporaryDirectory() as temporary:
        with serving(Path(temporary, "overhead"), "default") as subject:
            print(Overhead(method.embedder, histories, queries).compare({"this": subject} | others, tasks), flush=True)
        if others:
            return
        folder = Path(temporary, "data")
        with serving(folder, "default") as adding, closing(Database(running_url(folder) or "", 1)) as database:
            vectors = method.embedder.embed([message.text for message in messages])
            add_seconds = adding.ingest(histories)
            measure_disk(database)
        measure_upgrade(folder, method.recipe, add_seconds)
        with serving(folder, "default") as subject, closing(Database(running_url(folder) or "", 1)) as database:
            filler = Filler(database, method, messages, vectors)
            for size in SIZES:
                filler.user(str(size), size, SESSION_MESSAGES)
            settle(database)
            for size in SIZES:
                measure_searches(subject, method.embedder, str(size), queries)
            measure_scan(database, method.embedder, str(SIZES[-1]), queries)
            measure_growth(subject, filler, sent)

            filler.crowd(args.crowd, SIZES[0], CROWD_STEP)
            settle(database)
            measure_disk(database)
            for name in (str(SIZES[0]), "crowd-0"):
                measure_searches(subject, method.embedder, name, queries)
            measure_crowd(subject, args.crowd, queries)
            print(f"peak memory of the server: {max(adding.peak_bytes, subject.peak_bytes) / 1e6:.0f} MB")
        measure_starts("restart", [folder] * STARTS, "default")
        measure_starts("empty folder", [Path(temporary, f"empty-{n}") for n in range(STARTS)], "lexical")


def _histories(data: str) -> list[History]:
    [suite] = load_suites(argparse.Namespace(data=[data], users=None, questions=None))
    return [user.history for user in suite.users]


def measure_upgrade(folder: Path, recipe: Recipe, add_seconds: float) -> None:
    """What a start takes longer if other rules, which gave the same passages, built the index."""
    with embedded_postgres(folder) as url, closing(Database(url, 1)) as database, database.transaction() as connection:
        index_record.record(connection, earlier := {**recipe, "rules": "earlier"}, complete=True)
        connection.execute(update(users).values(recipe=index_record.recipe_key(earlier)))
    with serving(folder, "default") as upgrading:
        pass
    with serving(folder, "default") as restarting:
        seconds = upgrading.start_seconds - restarting.start_seconds
    print(f"upgrade: {seconds:.1f} s; adding took {add_seconds:.1f} s; ratio {seconds / add_seconds:.2f}")


def measure_searches(subject: Subject, embedder: Embedder, user: str, queries: list[str]) -> None:
    with subject.client() as client:
        cold = client.search(user, queries[0])
        pairs = [client.search_beside(embedder, user, query) for query in queries]
    warm, bare = map(median, zip(*pairs, strict=True))
    print(f"search {user}: p50 {ms(warm)}, first {ms(cold)}; query embedding {ms(bare)}; ratio {warm / bare:.2f}")


def measure_scan(database: Database, embedder: Embedder, user: str, queries: list[str]) -> None:
    with database.connect() as connection:
        values = ({"user": key_of(user), "vector": str(vector.tolist())} for vector in embedder.embed(queries))
        scans = [timed(partial(connection.exec_driver_sql, _BARE_SCAN, each)) for each in values]
    print(f"bare pgvector top-100 scan of {user}: p50 {ms(median(scans))}")


def measure_growth(subject: Subject, filler: Filler, sent: list[Any]) -> None:
    """The same Adds, to a user of 600 passages and to the largest."""
    small, large = [], []
    with subject.client() as client:
        for number in range(ADDS):
            filler.user(f"small-{number}", SIZES[0], CROWD_STEP)
            chunk = sent[number * SESSION_MESSAGES : (number + 1) * SESSION_MESSAGES]
            small.append(client.add(f"small-{number}", "more", chunk))
            large.append(client.add(str(SIZES[-1]), "more", chunk))
    ratio = median(large) / median(small)
    print(f"add to {SIZES[0]}: p50 {ms(median(small))}; to {SIZES[-1]}: {ms(median(large))}; ratio {ratio:.2f}")


def measure_crowd(subject: Subject, crowd: int, queries: list[str]) -> None:
    """Enough different users to fill the cache, for the peak of memory."""
    with subject.client() as client:
        firsts = [client.search(f"crowd-{user}", queries[user % len(queries)]) for user in range(min(crowd, 400))]
    print(f"first search of each crowd user: p50 {ms(median(firsts))}")


def measure_disk(database: Database) -> None:
    with database.connect() as connection:
        passages = connection.exec_driver_sql("SELECT sum(passages) FROM users").scalar_one()
        size = "SELECT pg_total_relation_size(%(name)s::regclass)"
        sizes = {t.name: connection.exec_driver_sql(size, {"name": t.name}).scalar_one() for t in USER_TABLES}
    shares = ", ".join(f"{name} {size // passages}" for name, size in sizes.items())
    print(f"disk at {passages} passages: {sum(sizes.values()) // passages} bytes each ({shares})")


def measure_starts(name: str, folders: Iterable[Path], profile: str) -> None:
    seconds = []
    for folder in folders:
        with serving(folder, profile) as subject:
            seconds.append(subject.start_seconds)
    print(f"start, {name}, {profile}: {median(seconds):.2f} s")


def settle(database: Database) -> None:
    """Do now what autovacuum and the checkpointer would otherwise do during a measurement."""
    with database.connect() as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")
        connection.exec_driver_sql("CHECKPOINT")


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms"


def machine() -> str:
    """VNNI makes the int8 embedder several times as fast, and so changes every ratio to it."""
    facts = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    model = re.search(r"model name\s*: (.*)", facts)
    vnni = "with" if re.search(r"avx(?:512)?_vnni", facts) else "without"
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {vnni} VNNI"
