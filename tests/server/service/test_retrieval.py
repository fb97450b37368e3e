"""What is stored can be found, and the same history always gives the same results."""

import random
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import product

import numpy as np
import pytest

from minutebook_indexing import Message, moment
from minutebook_indexing.add.analyse import BATCH_ENTRIES
from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings
from minutebook_server.errors import EpochChanged
from minutebook_server.service.search import find
from minutebook_server.service.state import Service
from minutebook_server.store import database, snapshot
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.keys import key_of
from minutebook_server.store.postings import BLOCK_PASSAGES
from minutebook_server.wire.policy import Review
from minutebook_server.wire.search import SearchRequest
from tests.commands import output
from tests.servers import eventually, message

MAY_8 = 1683554160000
SCRIPTS = {
    "图书馆": "我上周三在图书馆借了一本书",
    "猫": "邻居家的猫很胖",
    "タワー": "昨日は東京タワーに登りました",
    "서울": "나는 서울에서 태어났습니다",
    "กาแฟ": "ฉันชอบดื่มกาแฟทุกเช้า",
    "किताब": "मैंने कल एक किताब खरीदी",
    "சென்னை": "நான் சென்னை சென்றேன்",
    "مدرسة": "هذه مَدْرَسَة جديدة",
    "москва": "Мой любимый город МОСКВА",
    "zurich": "We ate in Zürich",
    "cafe\u0301": "The CAFÉ was shut",
    "strasse": "Die Straße ist lang",
    "xk42": "Flight ＸＫ４２ is late",
    "retry_budget": "Raise MAX_RETRY_BUDGET or retry_budget",
    "parse header": "It fails in parseHttpHeader()",
    "loader.py": "See src/app/loader.py for it",
    "🐕": "Out with the 🐕",
}
QUERIES = ["Where did Ana see the heron?", "What did I say about tea in June 2023?", "kettle 17", "桥"]
WORDS = [
    "heron",
    "kettle",
    "tea",
    "bridge",
    "garden",
    "violin",
    "train",
    "letter",
    "soup",
    "harbour",
    "桥",
    "yesterday",
]


def history(adds=4, seed=1):
    """The keyword arguments of some Adds, with their sessions interleaved."""
    chance = random.Random(seed)
    for number in range(adds):
        texts = (f"{name}: {' '.join(chance.sample(WORDS, 5))} {chance.randrange(30)}." for name in ("Ana", "Bo") * 2)
        said = [message(text, timestamp=MAY_8 + number * 10**9) for text in texts]
        yield {"messages": said, "request_id": f"r{number}", "session_id": f"s{number % 3}"}


def results(server, user):
    return [server.search(user, query, options=["A. soup", "B. violin train"], explain=True) for query in QUERIES]


def words_only(server):
    return {name: 0 for name in server.http.get("/info").json()["weights"] if name != "lexical"}


@pytest.fixture(scope="module")
def polyglot(server):
    user = f"polyglot-{uuid.uuid4()}"
    for number, text in enumerate(["Nothing to see here.", *SCRIPTS.values()]):
        server.add(user, [text], session_id=str(number))
    return user


@pytest.mark.parametrize("word", SCRIPTS)
def test_any_script_is_searchable_by_word(server, polyglot, word):
    for weights in (words_only(server), None):
        assert SCRIPTS[word] in server.search(polyglot, word, weights=weights)[0]["content"]


def test_a_fact_is_found_by_its_meaning(server, user):
    for number, text in enumerate(["The invoice is overdue.", "My beagle chews shoes.", "It rained all week."]):
        server.add(user, [text], session_id=str(number))
    assert "beagle" in server.search(user, "pet dog")[0]["content"]


def test_a_fact_at_the_end_of_a_1_mb_message_is_found(server, user):
    filler = "The committee met again and agreed to postpone the decision until further notice.\n"
    server.add(user, [filler * (2**20 // len(filler) + 1) + "The spare key is under the geranium."])
    assert "under the geranium" in server.search(user, "Where is the spare key?", top_k=1)[0]["content"]


def test_a_question_at_the_end_of_a_200_000_character_query_is_answered(server, user):
    for add in history():
        server.add(user, **add)
    server.add(user, ["The spare key is under the geranium."])
    pasted = " ".join(f"The {word} is mentioned on line {n} of the report." for n in range(400) for word in WORDS)
    assert len(pasted) > 200_000
    assert "under the geranium" in server.search(user, f"{pasted}\nWhere is the spare key?")[0]["content"]


def test_results_are_the_same_whatever_others_store(server, user):
    twin = f"{user}-twin"
    for add in history():
        server.add(user, **add)
    alone = results(server, user)
    for add, noise in zip(history(), history(seed=2), strict=True):
        server.add(f"{user}-noise", **noise)
        server.add(twin, **add)
    assert results(server, user) == results(server, twin) == alone


def test_a_cache_extended_add_by_add_answers_as_a_new_process_with_none(server, start_server, user):
    restarted = start_server(
        "--database-url", server.database_url, profile="default", env={"MINUTEBOOK_CACHE_MIB": "0"}
    )
    assert restarted.http.get("/info").json() == server.http.get("/info").json()
    for add in history():
        server.add(user, **add)
        assert results(server, user) == results(restarted, user)

    # The first server's cache hears nothing of this, and the user ends with as many passages as before.
    restarted.post("/delete", {"user_id": user})
    for add in history(seed=2):
        restarted.add(user, **add)
    assert results(server, user) == results(restarted, user)


def test_in_memory_finds_what_a_server_does(server, memory, user):
    """So what the tests of ranking and evidence show in memory holds here, ids aside."""
    undated = {"messages": [message("I saw a heron yesterday.")] * 2, "session_id": "undated"}
    for add in (*history(12), undated):
        server.add(user, **add)
        said = [Message(it["role"], (it["content"],), it.get("timestamp")) for it in add["messages"]]
        memory.add(*said, session_id=add["session_id"])
    for query, options in product(QUERIES, ({}, {"max_tokens": 150}, {"top_k": 2, "weights": {"dense": 0}})):
        served, found = server.search(user, query, explain=True, **options), memory.search(query, **options).evidence
        assert [(it["content"], it["session_id"]) for it in served] == [(it.text, it.session_id) for it in found]
        assert [it["explain"] for it in served] == [pytest.approx(it.signals, abs=1e-4) for it in found]
        assert [it["score"] for it in served] == pytest.approx([it.score for it in found], abs=1e-4)
        stamps = [it.time and f"{moment(it.time):%Y-%m-%dT%H:%M:%SZ}" for it in found]
        assert [it.get("created_at") for it in served] == stamps
        assert all(it.get("created_at", "absent") for it in served)


@pytest.mark.parametrize("resident", [0, 100])
def test_a_prefix_is_matched_as_text_by_postgres_too(server, user, monkeypatch, resident):
    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", resident)
    server.add(user, ["user: 100% feedback: one", "100% feedback: two", "1000 feedback: no", "No 100% feedback: no"])
    with memory_of(server, user) as memory:
        assert memory.opening_with(["100% feedback:"]).tolist() == [True, True, False, False]


def test_an_item_s_id_outlasts_later_adds(server, user):
    server.add(user, ["The spare key is under the geranium."], session_id="keys")
    (before,) = server.search(user, "spare key")
    for add in history():
        server.add(user, **add)
    assert server.search(user, "spare key")[0]["id"] == before["id"]


def test_a_user_who_outgrows_the_resident_form_is_still_served(server, user, monkeypatch):
    def best(query):
        request = SearchRequest([query], top_k=10, user_id=user, is_array=False)
        return find(service, request, Review("standard")).evidence[0].text

    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", 2 * BLOCK_PASSAGES)
    service = searcher(server)
    facts = {"pet dog": "My beagle chews shoes.", "geranium": "The spare key is under the geranium."}
    server.add(user, [facts["pet dog"]], session_id="early")
    assert best("pet dog") and service.cache.get(key_of(user)).holdings
    server.add(user, ["Noted."] * snapshot.RESIDENT_PASSAGES, session_id="bulk")
    assert facts["pet dog"] in best("pet dog") and not service.cache.get(key_of(user)).holdings
    server.add(user, [facts["geranium"]], session_id="late")
    for query, fact in facts.items():
        assert fact in best(query)
    service.disconnect()
    assert server.post("/delete", {"user_id": user}).json()["deleted"]["passages"] == snapshot.RESIDENT_PASSAGES + 2


@contextmanager
def memory_of(server, user, cache=None):
    ((recipe,),) = server.sql("SELECT key FROM index_record")
    database, cache = Database(server.database_url, 1), cache or UserCache(2**26)
    with closing(database):
        yield snapshot.open_memory(database, cache, key_of(user), recipe)


def test_pgvector_s_scan_reads_what_the_resident_form_holds(server, user, monkeypatch):
    for add in history():
        server.add(user, **add)

    def read():
        with memory_of(server, user) as memory:
            vectors = memory.vectors(np.array([7, 2, 7]))
            return memory.passages([7, 2, 7]), vectors, memory.similarities(vectors[0] - vectors[1] / 3)

    passages, vectors, similarities = read()
    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", 0)
    scanned = read()
    assert scanned[0] == passages
    assert (scanned[1] == vectors).all()
    assert scanned[2] == pytest.approx(similarities, abs=1e-3)


def test_an_arm_processor_without_sve_is_asked_for_no_arithmetic(server, user, monkeypatch, tmp_path):
    for add in history():
        server.add(user, **add)
    server.add(user, ["这句话没有向量"])
    with memory_of(server, user) as memory:
        vector = memory.vectors(np.array([7]))[0]
        expected = memory.similarities(vector)

    (tmp_path / "cpuinfo").write_text("Features\t: fp asimd evtstrm aes crc32 atomics fphp asimdhp lrcpc asimddp\n")
    monkeypatch.setattr(database, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(database.platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", 0)
    monkeypatch.setattr(snapshot, "SCANNED_AT_ONCE", 5)
    monkeypatch.setattr(snapshot, "_SCAN", "SELECT an_illegal_instruction()")
    with memory_of(server, user) as memory:
        assert memory.similarities(vector) == pytest.approx(expected, abs=1e-6)
    assert Database("postgresql://db.example.test/memories", 1).pgvector_computes


@pytest.mark.parametrize("resident", [0, 4, 100])
def test_a_search_one_add_behind_leaves_the_newer_cache_entry(server, user, monkeypatch, resident):
    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", resident)
    cache = UserCache(2**26)
    server.add(user, ["heron", "苍鹭", "kettle"])

    def overtaken(key):
        del cache.get
        server.add(user, ["teapot", "茶壶"])
        with memory_of(server, user, cache=cache) as newer:
            assert (len(newer.columns), newer.vector_count) == (5, 3)
        return cache.get(key)

    cache.get = overtaken
    with memory_of(server, user, cache=cache) as older:
        assert (len(older.columns), older.vector_count, len(older.similarities(older.vector_sum))) == (3, 2, 3)
    assert len(cache.get(key_of(user)).columns) == 5


def test_passages_without_a_vector_do_not_move_the_mean(server, user):
    def gap():
        items = server.search(user, "pet dog", explain=True, weights=words_only(server) | {"lexical": 0, "dense": 1})
        dog, invoice, rain = (next(it["score"] for it in items if word in it["content"]) for word in words)
        return (dog - invoice) / (dog - rain)

    words = ("beagle", "invoice", "rained")
    for text in ("My beagle chews shoes.", "The invoice is overdue.", "It rained all week."):
        server.add(user, [text], session_id=text)
    before = gap()
    server.add(user, ["好的"] * 300)
    assert gap() == pytest.approx(before, rel=1e-4)


@pytest.mark.parametrize("meanwhile", ["reindex", "delete"])
def test_a_search_that_meets_a_new_epoch_looks_again(server, user, meanwhile):
    server.add(user, ["The heron is grey."])
    service = searcher(server, cache_mib=0)

    def interrupted(key):
        del service.cache.get
        if meanwhile == "delete":
            server.post("/delete", {"user_id": user})
        else:
            server.sql("UPDATE users SET epoch = user_key WHERE user_key = %(key)s", key=key)

    service.cache.get = interrupted
    request = SearchRequest(["heron"], top_k=10, user_id=user, is_array=False)
    found = find(service, request, Review("standard")).evidence
    service.disconnect()
    assert len(found) == (meanwhile == "reindex")


def test_postings_are_whole_across_adds_and_blocks(server, user):
    for _ in range(3):
        server.add(user, ["heron heron", "kettle"] * (BLOCK_PASSAGES // 4 - 1))
    with memory_of(server, user) as memory:
        heron = memory.postings(["heron", "absent"]).pop("heron")
        assert sorted(heron.passages) == list(range(0, len(memory.columns), 2))
        assert set(heron.counts) == {2}
        assert len(memory.columns) > BLOCK_PASSAGES


def test_a_search_sees_one_moment_whatever_is_written_meanwhile(server, user, monkeypatch):
    server.add(user, ["heron"])
    monkeypatch.setattr(snapshot, "RESIDENT_PASSAGES", 0)
    with memory_of(server, user) as memory:
        server.add(user, ["another heron", "and a third heron"])
        assert memory.postings(["heron"])["heron"].passages.tolist() == [0]
        assert memory.passages([0])[0].text == "heron"

        # It never reads the user's next life as this one: the search starts again.
        server.post("/delete", {"user_id": user})
        server.add(user, ["a kettle"])
        for read in (lambda: memory.passages([1]), lambda: memory.postings(["kettle"]), memory.fingerprints):
            with pytest.raises(EpochChanged):
                read()


def test_a_search_that_waits_for_a_connection_holds_up_no_other(server, user, monkeypatch):
    server.add(user, ["heron"])
    waiting, served = threading.Event(), threading.Event()
    begin = Database.connect

    def begin_once_the_other_is_served(database, **options):
        if not waiting.is_set():
            waiting.set()
            assert served.wait(10)
        return begin(database, **options)

    def count():
        with memory_of(server, user) as memory:
            return len(memory.columns)

    monkeypatch.setattr(Database, "connect", begin_once_the_other_is_served)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(count)
        assert waiting.wait(10)
        assert count() == 1
        served.set()
        assert first.result() == 1


def searcher(server, **settings):
    settings = load_settings(enrichers={"ocr": {"use": "none"}}, **settings)
    return Service(settings, Method(settings), server.database_url)


def test_a_warm_search_makes_one_round_trip(server, user, monkeypatch):
    server.add(user, ["My manager is Odile.", "Odile lives in Ghent.", "I drive a Corolla.", "I sold the Corolla."])
    server.add(user, ["My door code is 4417.", "Forget my door code.", "Always answer briefly."])
    service, sent, run = searcher(server), [], database.run
    monkeypatch.setattr(database, "run", lambda *given: sent.append(given[1]) or run(*given))
    for query in ("door", "Where does my manager live?", "What do I drive?", "my corola", "Write a poem."):
        sent.clear()
        assert find(
            service, SearchRequest([query], top_k=10, user_id=user, is_array=False), Review("standard")
        ).evidence
        assert (len(sent) == 1) == (query != "door")
    service.disconnect()


@pytest.mark.parametrize("held_terms", [3, 1000])
def test_what_is_held_follows_each_add_and_keeps_each_moment(server, user, monkeypatch, held_terms):
    monkeypatch.setattr(snapshot, "RESIDENT_TERMS", held_terms)
    cache, moments = UserCache(2**26), []
    with ExitStack() as stack:
        for said in (
            ["苍鹭"],
            ["heron heron", "kettle"] * (BLOCK_PASSAGES // 2 - 1),
            ["heron", "otter", "vole"],
            ["otter"],
        ):
            server.add(user, said)
            moments.append(stack.enter_context(memory_of(server, user, cache)))
        assert (cache.get(key_of(user)).holdings.entries is None) == (held_terms == 3)
        found = [{term: len(it.passages) for term, it in at.postings(["heron", "otter"]).items()} for at in moments]
        assert found == [{}, {"heron": 255}, {"heron": 256, "otter": 1}, {"heron": 256, "otter": 2}]
        with memory_of(server, user) as fresh:
            vector = fresh.vectors(np.array([1]))[0]
            assert (moments[-1].similarities(vector) == fresh.similarities(vector)).all()
        assert [len(at.similarities(vector)) for at in moments] == [1, 511, 514, 515]


def test_an_add_of_several_batches_is_stored_and_rebuilt_alike(start_server, user):
    server = start_server()
    server.add(user, [f"Row {number} has a heron." for number in range(BATCH_ENTRIES + 10)])
    server.add(user, ["The last has an otter."], session_id="later")
    found = [server.search(user, query, top_k=3) for query in ("row 7", f"row {BATCH_ENTRIES + 7}", "otter")]
    assert f"Row {BATCH_ENTRIES + 7} " in found[1][0]["content"]
    assert found[2][0]["session_id"] == "later"
    output("reindex", "--all", "--force", "--profile=lexical", "--database-url", server.database_url)
    eventually(lambda: server.try_search(user, "otter").status_code == 200)
    assert [server.search(user, query, top_k=3) for query in ("row 7", f"row {BATCH_ENTRIES + 7}", "otter")] == found
