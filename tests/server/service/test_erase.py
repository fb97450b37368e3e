"""/erase leaves a user as if the messages had never come, and nothing brings them back."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minutebook_indexing.models.retry_cache import RetryCache
from minutebook_server.service.watch import Sweeper
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import key_of
from minutebook_server.store.postings import BLOCK_PASSAGES
from minutebook_server.store.schema import USER_TABLES
from minutebook_server.store.snapshot import open_memory
from tests.commands import output, records
from tests.history import DAY, noon
from tests.pictures import landscape, parts, saved, sign
from tests.servers import message
from tests.turnstile import Turnstile
from tests.wire import reason, refusal, rows_of, stored

SECRET = "The vault code is zqxvault."
NOTHING = {"messages": 0, "images": 0, "notes": 0, "summaries": 0}
ROWS = "name,town,trade\n" + "".join(f"Person{n},Leeds,baker\n" for n in range(500))
START = noon("2025-02-03")
HISTORY = [
    ("chat", [("Ana: I live in Lisbon.", "user"), ("Ben: I keep bees in Porto.", "user")]),
    ("work", [("What is the port?", "user"), ("It is 8080.", "assistant"), (SECRET, "user"), ("Noted.", "assistant")]),
    ("file", [(f"document: {ROWS[:7990]}", "user")]),
    ("chat", [("Ana: I moved from Lisbon to Oslo yesterday.", "user")]),
    ("file", [(f"document: {ROWS[7990:]}", "user")]),
    ("work", [("The port is now 9090.", "user"), ("From now on, always answer in French.", "user")]),
    ("chat", [("Ben: 我的蜜蜂在波尔图。", "user"), ("Ana: The bees stung me.", "user")]),
]
QUERIES = ["Where does Ana live?", "vault code", "What is the port?", "Person480 trade", "蜜蜂 bees"]


def erase(server, user, **named):
    response = server.post("/erase", {"user_id": user} | named)
    assert response.status_code == 200, response.text
    return response.json()


def listed(server, user):
    return server.post("/messages", {"user_id": user, "limit": 1000}).json()["data"]


def tell(server, user, left_out=()):
    """The history, less the messages with those texts."""
    for number, (session, said) in enumerate(HISTORY):
        timed = [message(*it, START + number * DAY + place * 60_000) for place, it in enumerate(said)]
        if kept := [it for it in timed if it["content"] not in left_out]:
            server.add(user, kept, request_id=f"r{number}", session_id=session)


def results(server, user, queries=QUERIES):
    found = [server.search(user, query, explain=True) for query in queries]
    return [[item | {"id": None} for item in items] for items in found]


def index(server, user):
    statements = (
        "SELECT term, block, entries FROM postings WHERE user_key = %(u)s ORDER BY 1, 2",
        "SELECT number, vector::text FROM vectors WHERE user_key = %(u)s ORDER BY 1",
        "SELECT messages, passages, vector_sum FROM users WHERE user_key = %(u)s",
    )
    return [server.sql(it, u=key_of(user)) for it in statements]


def traces(server, user, word):
    """The tables in which a row of the user holds the word, as text or as bytes."""
    holds = "user_key = %(u)s AND (strpos(lower(it::text), %(w)s) > 0 OR strpos(it::text, %(x)s) > 0)"
    values = {"u": key_of(user), "w": word.lower(), "x": word.encode().hex()}
    return {it.name for it in USER_TABLES if server.sql(f"SELECT 1 FROM {it.name} AS it WHERE {holds}", **values)}


def assert_alike(server, user, twin, queries=QUERIES):
    assert results(server, user, queries) == results(server, twin, queries)
    assert index(server, user) == index(server, twin)


@pytest.mark.parametrize(
    ("named", "gone"),
    [
        ({"request_id": "r3"}, HISTORY[3:4]),
        ({"request_id": "r2"}, HISTORY[2:3]),
        ({"session_id": "work"}, HISTORY[1:6:4]),
    ],
    ids=["an update", "a table's header", "a session"],
)
def test_results_equal_those_of_a_history_that_never_had_it(server, user, named, gone):
    texts = [text for _, said in gone for text, _ in said]
    tell(server, user), tell(server, twin := f"{user}-twin", texts)
    assert results(server, user) != results(server, twin)
    assert erase(server, user, **named)["erased"] == NOTHING | {"messages": len(texts)}
    assert_alike(server, user, twin)
    for someone in (user, twin):
        server.add(someone, [message("Ana: The vault is in Lisbon.", timestamp=START + 9 * DAY)], session_id="work")
    assert_alike(server, user, twin)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=4, unique=True))
def test_so_it_is_after_any_messages_are_erased_in_any_order(guarded, places):
    tell(guarded, user := uuid.uuid4().hex)
    before = listed(guarded, user)
    for place in places:
        erase(guarded, user, id=before[place]["id"])
    tell(guarded, twin := f"{user}-twin", [before[place]["content"] for place in places])
    assert_alike(guarded, user, twin)
    assert listed(guarded, user) == [it for place, it in enumerate(before) if place not in places]


def shown(server, user):
    return "\n".join(item["content"] for item in server.search(user, "door code, cello, bins"))


def test_what_an_erased_request_to_forget_covered_stays_hidden(guarded, user, new_database, start_server, tmp_path):
    said = [message("My door code is 4417. The bins go out on Monday."), message("Got it: 4417.", "assistant")]
    guarded.add(user, said, session_id="first")
    guarded.add(user, ["Please forget my door code.", "I play the cello."], session_id="second")
    secret, echo = (it["id"] for it in listed(guarded, user)[:2])
    rehearsed = erase(guarded, user, session_id="second", dry_run=True)["still_hidden"]
    assert [(it["id"], it["opening"]) for it in rehearsed] == [(secret, said[0]["content"]), (echo, "Got it: 4417.")]
    assert [it["id"] for it in erase(guarded, user, session_id="second")["still_hidden"]] == [secret, echo]
    assert [it["content"] for it in listed(guarded, user)] == [it["content"] for it in said]

    output("export", tmp_path / "all.jsonl", "--database-url", guarded.database_url, "--user", user)
    elsewhere = ["--database-url", new_database(), "--set", "cutter.max_tokens=16"]
    output("import", tmp_path / "all.jsonl", *elsewhere, "--profile", "lexical")
    for server in (guarded, start_server(*elsewhere)):
        assert ("4417" in shown(server, user), "bins go out" in shown(server, user)) == (False, True)

    assert "still_hidden" not in erase(guarded, user, id=secret)
    erase(guarded, user, id=echo)
    assert traces(guarded, user, "4417.") == set()


def test_so_do_its_repeats_until_the_user_tells_it_again(guarded, user):
    guarded.add(user, ["Notes.\nMy door code is 482913.\nThe bins go out on Monday.\nMy door code is 482913."])
    guarded.add(user, ["Please forget my door code."], session_id="second")
    erase(guarded, user, session_id="second")
    guarded.add(user, [message("Your door code is 482913.", "assistant")], session_id="third")
    assert ("482913" in shown(guarded, user), "bins go out" in shown(guarded, user)) == (False, True)
    guarded.add(user, ["You may keep it after all: the door opens with 482913."], session_id="fourth")
    assert shown(guarded, user).count("482913") == 1


def test_a_request_does_not_turn_on_another_message_when_its_own_is_erased(guarded, user):
    said = ["I play the cello.", "My door code is 4417.", message("Got it: 4417.", "assistant"), "Oops, forget that."]
    guarded.add(user, said)
    _, secret, echo, _ = (it["id"] for it in listed(guarded, user))
    assert [it["id"] for it in erase(guarded, user, id=secret)["still_hidden"]] == [echo]
    assert ("cello" in shown(guarded, user), "4417" in shown(guarded, user)) == (True, False)


@pytest.mark.parametrize("before", [BLOCK_PASSAGES - 1, BLOCK_PASSAGES, BLOCK_PASSAGES + 3])
def test_so_it_is_at_the_edge_of_a_block_of_postings(guarded, user, before):
    for someone, secret in ((user, [SECRET]), (twin := f"{user}-twin", [])):
        guarded.add(someone, [f"The code of locker {n}." for n in range(before)])
        guarded.add(someone, [*secret, "The last code."], request_id="last")
    erase(guarded, user, id=listed(guarded, user)[before]["id"])
    assert_alike(guarded, user, twin, ["vault code", "locker 7"])


def test_a_result_names_its_message_and_a_dry_run_shows_which(server, user):
    tell(server, user)
    before, (found, *_) = rows_of(server, user), server.search(user, "zqxvault")
    rehearsed = erase(server, user, id=f" {found['id'].upper()} ", dry_run=True)
    assert [it.pop("opening") for it in rehearsed["messages"]] == [SECRET]
    assert rows_of(server, user) == before
    assert traces(server, user, "zqxvault") >= {"messages", "postings"}

    assert erase(server, user, id=found["id"]) == rehearsed | {"dry_run": False}
    assert traces(server, user, "zqxvault") == set()
    assert "zqxvault" not in str(server.search(user, "zqxvault vault code", withhold=False))
    (record,) = server.sql("SELECT cause, counts FROM deletions ORDER BY deleted_at DESC LIMIT 1")
    assert tuple(record) == ("erase", NOTHING | {"messages": 1})


def test_the_ids_of_what_stays_do_not_change(server, user):
    server.add(user, [SECRET, "The kettle is blue."])
    kettle = server.search(user, "kettle", raw=True)[0]["id"]
    erase(server, user, id=listed(server, user)[0]["id"])
    assert [it["id"] for it in server.search(user, "kettle", raw=True)] == [kettle]


def test_an_image_and_what_was_read_in_it_go_with_the_last_message_that_shows_it(server, user):
    picture = saved(sign("VAULT ZEBRA"))
    for name in "ab":
        server.add(user, [message(parts("Look.", picture))], request_id=name, session_id=f"zqx{name}")
    assert erase(server, user, request_id="a")["erased"] == NOTHING | {"messages": 1, "notes": 1}
    assert "ZEBRA" in str(server.search(user, "zebra")) and rows_of(server, user)["images"] == 1
    assert erase(server, user, session_id="zqxb")["erased"] == NOTHING | {"messages": 1, "notes": 1, "images": 1}
    assert set(rows_of(server, user)) == {"users", "requests"}
    assert traces(server, user, "zqx") == set()
    server.add(user, ["A zebra."])
    assert isinstance(server.search(user, "zebra")[0]["content"], str)


def test_summaries_go_and_so_do_notes_of_later_adds_that_were_made_from_it(guarded, user):
    guarded.add(user, [SECRET], request_id="secret")
    guarded.add(user, ["RECALL that."])
    guarded.sql("INSERT INTO summaries VALUES (%(u)s, %(u)s, '[\"zqxvault\"]', now())", u=key_of(user))
    assert traces(guarded, user, "zqxvault") >= {"notes", "summaries"}
    assert erase(guarded, user, request_id="secret")["erased"] == NOTHING | {"messages": 1, "notes": 1, "summaries": 1}
    assert traces(guarded, user, "zqxvault") == set()


@pytest.mark.parametrize("named", [{"id": "0123456789abcdef"}, {"request_id": "r"}, {"session_id": "session"}])
def test_a_name_that_matches_nothing_is_said_to_and_reaches_no_other_user(guarded, user, named):
    guarded.add(other := f"{user}-other", [SECRET], request_id="r")
    named = {"id": listed(guarded, other)[0]["id"]} if "id" in named else named
    answer = erase(guarded, user, **named)
    assert answer["erased"] == NOTHING and "no message" in answer["warnings"][0]
    assert (rows_of(guarded, user), stored(guarded, other)) == ({}, [[SECRET]])


@pytest.mark.parametrize(
    ("path", "fields", "cause"),
    [
        ("/erase", {}, "exactly one"),
        ("/erase", {"session_id": "session", "id": None}, "exactly one"),
        ("/erase", {"session_id": "session", "dryrun": True}, "dryrun"),
        ("/erase", {"session_id": "session", "dry_run": "true"}, "dry_run"),
        ("/erase", {"session_id": "session", "dry_run": None}, "dry_run"),
        ("/erase?dry_run=true", {"session_id": "session"}, "query"),
        ("/erase", {"id": "summary-0123"}, "summary"),
    ],
)
def test_an_erasure_that_may_mean_less_is_refused(guarded, user, path, fields, cause):
    guarded.add(user, [SECRET])
    response = guarded.post(path, {"user_id": user} | fields)
    assert refusal(response) == (422, "invalid_request") and cause in reason(response)
    assert stored(guarded, user) == [[SECRET]]


def test_neither_a_retry_nor_an_export_nor_a_reindex_brings_it_back(start_server, new_database, tmp_path, user):
    first, old, new = start_server(), tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    here, there = (("--profile", "lexical", "--database-url", url) for url in (first.database_url, new_database()))
    first.add(user, [message(parts("A view.", saved(landscape(1))))], request_id="view", session_id="zqxvault")
    tell(first, user)
    output("export", old, *here)
    erase(first, user, id=next(it["id"] for it in listed(first, user) if it["content"] == SECRET))
    erase(first, user, request_id="view")
    left = listed(first, user), [first.search(user, query) for query in QUERIES]

    output("import", old, *here)
    output("reindex", "--all", "--force", *here)
    output("export", new, *here)
    assert "zqxvault" not in new.read_text() and "image_url" not in new.read_text()
    output("import", new, *there)
    output("import", old, *there)
    for server in (first, start_server(*there[2:])):
        tell(server, user)
        late = server.add(
            user, [message(parts("A view.", saved(landscape(1))))], request_id="view", session_id="zqxvault"
        )
        assert "erased" in late["warnings"][0]
        assert (listed(server, user), [server.search(user, query) for query in QUERIES]) == left
        assert traces(server, user, "zqxvault") == set()
    assert [it["messages"] for it in records("users", "--json", *there)] == [len(left[0])]


def test_another_process_never_shows_it_and_lets_go_of_it_unasked(server, user):
    database, cache, kept = Database(server.database_url, 1), UserCache(2**24), RetryCache(10)
    ((recipe,),) = server.sql("SELECT key FROM index_record")
    for someone in (user, idle := f"{user}-idle", spared := f"{user}-spared"):
        server.add(someone, [SECRET, "The kettle is blue."])
        open_memory(database, cache, key_of(someone), recipe)
    (sweeper := Sweeper(database, cache)).sweep()
    kept[b"image"] = "what was read in it"
    for someone in (user, idle):
        erase(server, someone, id=listed(server, someone)[0]["id"])

    memory = open_memory(database, cache, key_of(user), recipe)
    assert [it.text for it in memory.passages(range(len(memory.columns)))] == ["The kettle is blue."]
    sweeper.sweep()
    assert (set(cache.epochs()), len(kept)) == ({key_of(user), key_of(spared)}, 0)

    kept[b"image"] = "what was read in it"
    server.post("/delete", {"user_id": spared})
    sweeper.sweep()
    database.close()
    assert (set(cache.epochs()), len(kept)) == ({key_of(user)}, 0)


def test_adds_searches_and_erasures_that_race_lose_nothing_else(guarded, user):
    for number in range(6):
        guarded.add(user, [f"{SECRET} {number}", f"Kettle {number}."], session_id=f"s{number}")
    secrets = [it["id"] for it in listed(guarded, user)[::2]]

    def act(number):
        if number % 4 == 0:
            named = {"user_id": user, "id": secrets[number // 4]}
            return guarded.post("/erase", named).json()["erased"]["messages"]
        guarded.add(user, [f"Teapot {number}."], session_id=f"t{number}")
        return 0 * len(guarded.search(user, "kettle vault"))

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(act, range(24))) == 6
    for it in (left := listed(guarded, user)):
        guarded.add(f"{user}-twin", [it["content"]], session_id=it["session_id"])
    assert len(left) == 6 + 18
    assert_alike(guarded, user, f"{user}-twin", ["kettle", "teapot 5", "vault"])


def test_it_gets_through_beside_steady_writers_of_the_same_session(guarded, user):
    guarded.add(user, [SECRET, *(f"The code of locker {n}." for n in range(BLOCK_PASSAGES))], request_id="first")
    secret, done = listed(guarded, user)[0]["id"], Event()

    def write():
        return sum(bool(guarded.add(user, [f"Teapot {n}."])) for n in takewhile(lambda _: not done.is_set(), range(99)))

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write) for _ in range(4)]
        try:
            assert erase(guarded, user, id=secret)["erased"]["messages"] == 1
        finally:
            done.set()
    assert len(listed(guarded, user)) == BLOCK_PASSAGES + sum(it.result() for it in writers)
    assert traces(guarded, user, "zqxvault") == set()


def test_later_adds_move_up_across_blocks_with_their_notes(guarded, user):
    for someone, secrets in ((user, [f"{SECRET} {n}" for n in range(300)]), (twin := f"{user}-twin", [])):
        guarded.add(someone, ["The first code."], session_id="first")
        if secrets:
            guarded.add(someone, secrets, session_id="secrets")
        guarded.add(someone, [f"The code of locker {n}." for n in range(BLOCK_PASSAGES + 9)])
        guarded.add(someone, ["The kettle is blue."], session_id="later")
        guarded.add(someone, ["RECALL the kettle."], session_id="last")
    assert erase(guarded, user, session_id="secrets")["erased"] == NOTHING | {"messages": 300}
    assert_alike(guarded, user, twin, ["vault code", "locker 300", "kettle"])
    linked = "SELECT number, substring(links FOR 4) FROM passages WHERE user_key = %(u)s AND links IS NOT NULL"
    assert guarded.sql(linked, u=key_of(user)) == guarded.sql(linked, u=key_of(twin)) != []


@pytest.mark.parametrize("gone", [0, 1, 2])
def test_pieces_of_a_cut_message_part_or_join_as_if_it_had_never_come(server, user, gone):
    rows = "name,town,trade\n" + "".join(f"Person{n},Leeds,baker\n" for n in range(900))
    said = [rows[:8000], "Hello there.", rows[8000:16000], rows[16000:]]
    for someone, left_out in ((user, None), (twin := f"{user}-twin", gone)):
        for number, text in enumerate(said):
            if number != left_out:
                server.add(someone, [text], request_id=str(number))
            server.add(someone, [f"Aside {number}."], session_id="aside")
    erase(server, user, request_id=str(gone))
    assert_alike(server, user, twin, ["Person400 trade", "Person880 town"])


def test_it_gets_through_while_its_tables_are_being_rewritten(server, user):
    server.add(user, [SECRET, *(f"Locker {n}." for n in range(60))])
    secrets, done = [it["id"] for it in listed(server, user)[:5]], Event()
    with closing(Database(server.database_url, 1)) as database, ThreadPoolExecutor(1) as pool:

        def lock():  # as a scrub does
            while not done.wait(0.005):
                with database.transaction() as connection:
                    run(connection, "SET LOCAL statement_timeout = '20s'")
                    run(connection, "LOCK passages")

        locking = pool.submit(lock)
        try:
            assert [erase(server, user, id=it)["erased"]["messages"] for it in secrets] == [1] * 5
        finally:
            done.set()
        locking.result()


def test_notes_being_made_from_it_are_not_kept(guarded, turnstiles, user):
    guarded.add(user, [SECRET], request_id="secret")
    with ThreadPoolExecutor(1) as pool, Turnstile(turnstiles) as turnstile:
        adding = pool.submit(guarded.try_add, user, [f"RECALL {turnstile.word}"])
        turnstile.wait()
        erase(guarded, user, request_id="secret")
    assert adding.result().status_code == 503
    assert traces(guarded, user, "zqxvault") == set()
    assert "zqxvault" not in guarded.log + json.dumps(adding.result().json())
