"""The wire format, and what Minutebook adds to it."""

import json
import re
import sys
import unicodedata
import uuid

import pytest

from minutebook_indexing.text.tokens import count_tokens
from tests.pictures import parts
from tests.servers import message
from tests.wire import reason, refusal, rows_of, stored

MAY_8 = 1683554160000
DAY = 86_400_000
ODD_IDS = [
    *("\0", "\0\0", "\ufffd", "\ud800", "\udc00", "\udc00\ud800", "?", "😀"),
    *("ana", "Ana", "ana ", " ana", "ana\n", "ａｎａ", "ana/", "an%", "an_", "ana:s1", "'; DROP TABLE users; --"),
    *(unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD")),
]


@pytest.fixture(scope="module")
def diary(server):
    """A user with twelve sessions."""
    user = f"diary-{uuid.uuid4()}"
    for day in range(12):
        said = message(f"On walk {day} I counted {day + 3} herons by the river.", timestamp=MAY_8 + day * DAY)
        server.add(user, [said], session_id=f"walk-{day}")
    return user


def test_add_echoes_its_ids_and_nothing_else(server, user):
    answer = server.add(user, ["Hello."], request_id="r 1", session_id="s/1")
    assert answer == {"success": True, "request_id": "r 1", "user_id": user, "session_id": "s/1"}


def test_an_item_shows_who_said_what_and_when(server, user):
    server.add(user, [message("My beagle is called Miso.", timestamp=MAY_8 + 999)], session_id="s1")
    (item,) = server.search(user, "What is my dog called?")
    assert list(item) == ["id", "content", "score", "session_id", "created_at"]
    assert (item["session_id"], item["created_at"]) == ("s1", "2023-05-08T13:56:00Z")
    assert "8 May 2023" in item["content"] and "user: My beagle is called Miso." in item["content"]


def test_a_label_that_is_there_is_not_doubled(server, user):
    server.add(user, ["Ana: My beagle is called Miso.", "user: Mine is Pip."])
    shown = "\n".join(item["content"] for item in server.search(user, "beagle Pip"))
    assert (shown.count("Ana:"), shown.count("user:")) == (1, 1)


def test_arrival_time_is_never_shown_as_event_time(server, user):
    server.add(user, ["I moved house yesterday."])
    (item,) = server.search(user, "house")
    assert "created_at" not in item
    assert not re.search(r"\d{4}|\d:\d\d", item["content"])


@pytest.mark.parametrize(
    ("timestamp", "created_at"),
    [
        (0, "1970-01-01T00:00:00Z"),
        (-1, "1969-12-31T23:59:59Z"),
        (-14_182_940_000, "1969-07-20T20:17:40Z"),
        (-62_135_596_800_000, "0001-01-01T00:00:00Z"),
        (253_402_300_799_999, "9999-12-31T23:59:59Z"),
    ],
)
def test_any_time_in_the_years_1_to_9999_is_valid(server, user, timestamp, created_at):
    text = "We landed yesterday, left last year, and return tomorrow, next month or in 3 weeks."
    assert "warnings" not in server.add(user, [message(text, timestamp=timestamp)])
    for query in ("landed", "What happened last week?", "On 31 December 9999 or 1 January 0001?", "next year, in May"):
        assert server.search(user, query)[0]["created_at"] == created_at


def test_source_order_is_kept_whatever_the_timestamps_say(server, user):
    server.add(user, [message(text, timestamp=MAY_8 - index) for index, text in enumerate(["one", "two", "three"])])
    assert stored(server, user) == [["one"], ["two"], ["three"]]


def test_nothing_found_is_an_empty_list(server, user):
    assert server.try_search(user, "anything").json() == {"data": []}
    assert rows_of(server, user) == {}


@pytest.mark.parametrize("top_k", [1, 5, 100, 1000])
def test_results_are_at_most_top_k_distinct_and_best_first(server, diary, top_k):
    items = server.search(diary, "Where did I count herons?", top_k=top_k, withhold=False)
    assert len({item["id"] for item in items}) == len(items) == min(top_k, 12)
    assert [item["score"] for item in items] == sorted((item["score"] for item in items), reverse=True)
    assert all(item["content"].strip() for item in items)


def test_a_session_groups_and_never_filters(server, diary):
    items = server.search(diary, "herons", session_id="walk-1", withhold=False)
    assert {item["session_id"] for item in items} == {f"walk-{day}" for day in range(12)}


def test_max_tokens_is_a_budget(server, diary):
    items = server.search(diary, "herons", max_tokens=100)
    assert 0 < len(items) < 12
    assert sum(count_tokens(item["content"]) for item in items) <= 100
    for vast in (2**31, 2**63, 1e300, 10**400):
        assert len(server.search(diary, "herons", max_tokens=vast, withhold=False)) == 12


def test_explain_gives_shares_that_add_up_to_the_score(server, diary):
    items = server.search(diary, "herons on walk 7", explain=True)
    for item in items:
        assert sum(item.pop("explain").values()) == pytest.approx(item["score"], abs=1e-3)
    assert items == server.search(diary, "herons on walk 7")


def test_weights_override_for_one_request(server, diary):
    before = server.search(diary, "herons on walk 7", explain=True)
    changed = server.search(diary, "herons on walk 7", explain=True, weights={"dense": 0})
    assert "dense" in before[0]["explain"] and "dense" not in changed[0]["explain"]
    assert server.search(diary, "herons on walk 7", explain=True) == before


def test_a_query_of_parts_is_answered_in_parts(server, diary):
    plain, in_parts = server.search(diary, "herons"), server.search(diary, parts("herons"))
    assert [item["content"] for item in in_parts] == [parts(item["content"]) for item in plain]


def test_ids_of_any_characters_are_echoed_and_stay_distinct(server, user):
    longest = [(user + "😀" * 4096)[:4095] + last for last in "ab"]
    ids = [*(user + odd for odd in ODD_IDS), *longest]
    for number, odd in enumerate(ids):
        answer = server.add(odd, [f"secret {number}."], request_id=odd, session_id=odd)
        assert answer == {"success": True, "request_id": odd, "user_id": odd, "session_id": odd}
        server.add(user, [f"note {number}."], request_id=odd, session_id=odd)
    for number, odd in enumerate(ids):
        (item,) = server.search(odd, "secret")
        assert item["content"].endswith(f"secret {number}.")
        assert item["session_id"] == odd
    assert {item["session_id"] for item in server.search(user, "note", withhold=False)} == set(ids)
    assert server.search(user[:-1], "secret note") == []


@pytest.mark.parametrize(
    "text", ["?!", "…", "\u200b", "%s %(user)s \\ {0} $1 ' \"", "the", "x" * 5000, "e" + "\u0301" * 3000]
)
def test_text_without_words_is_kept_and_scored_with_numbers(server, user, text):
    server.add(user, [text])
    assert stored(server, user) == [[text]]
    for query in (text, "kettle"):
        response = server.try_search(user, query, options=[text], explain=True)
        assert json.loads(response.text, parse_constant=pytest.fail)["data"]


def test_every_route_answers_under_v1_and_with_a_trailing_slash(server, user):
    for spelling in ("/v1/{}", "/{}/", "/v1/{}/"):
        body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message("Hello.")]}
        assert server.post(spelling.format("add"), body).json()["success"]
        assert server.post(spelling.format("search"), {"user_id": user, "query": "hello", "top_k": 1}).json()["data"]
        assert server.post(spelling.format("delete"), {"user_id": user}).json()["deleted"]["messages"] == 1
        for name in ("health", "info", "metrics", "openapi.json", "docs"):
            assert server.http.get(spelling.format(name)).status_code == 200


def test_head_is_200_on_the_contract_s_routes(server):
    for path in ("/add", "/search", "/health", "/v1/add"):
        response = server.http.head(path)
        assert (response.status_code, response.content) == (200, b"")


def test_health_tells_nothing_but_health(server):
    assert server.http.get("/health").json() == {"status": "ok"}


def test_info_names_the_version_and_the_models(server):
    info = server.http.get("/info").json()
    assert (info["name"], info["profile"], len(info["fingerprint"])) == ("minutebook", "default", 64)
    assert all(model["revision"] and not model["generative"] for model in info["models"])
    assert "embedder" in {model["unit"] for model in info["models"]}


def test_a_wrong_route_or_method_is_an_error_like_any_other(server):
    assert refusal(server.http.post("/memories")) == (404, "not_found")
    response = server.http.get("/add")
    assert refusal(response) == (405, "method_not_allowed")
    assert "POST" in response.headers["allow"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_is_read_as_it_was_saved_whatever_its_content_type(server, user, encoding):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message("Zoë 😀\r\n")]}
    saved = json.dumps(body, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    response = server.http.post("/add", content=saved, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert response.status_code == 200
    assert stored(server, user) == [["Zoë 😀\r\n"]]


def test_warnings_are_few_and_quote_nothing(server, user):
    answer = server.add(user, [message("fine", role=f"secret-{n}", timestamp=f"secret-{n}") for n in range(40)])
    assert len(answer["warnings"]) <= 21
    assert "secret" not in str(answer["warnings"])


def test_nesting_of_any_depth_is_no_server_error(server, user):
    for depth in (10**5, *range(sys.getrecursionlimit() - 36, sys.getrecursionlimit())):
        nested = "[" * depth + "]" * depth
        add = f'"request_id": "r", "session_id": "s", "messages": [{{"role": {nested}, "timestamp": {nested}}}]'
        for path, fields in (("/add", add), ("/search", f'"query": "a", "options": [{nested}]')):
            response = server.http.post(path, content=f'{{"user_id": "{user}-{depth}", {fields}}}')
            assert response.status_code in (200, 422), (path, depth)


def test_a_body_of_millions_of_values_is_refused_before_it_is_parsed(server):
    response = server.http.post("/add", content=b'{"messages": [' + b"[]," * 1_100_000 + b"not even JSON")
    assert refusal(response) == (413, "body_too_large")
    assert "1,000,000" in reason(response)


def test_commas_in_text_are_not_counted_as_values(server, diary):
    assert server.search(diary, '\\",,,[[[{{{{' * 101_000 + " How many herons?", weights={"dense": 0})


def test_an_add_of_too_many_pieces_is_refused_before_it_is_indexed(server, user):
    for messages in (["Step 1:\n" * 101_000], ["Step 1:\n" * 99_000, message(parts("a") * 2000)]):
        assert refusal(server.try_add(user, messages)) == (413, "body_too_large")
    assert rows_of(server, user) == {}


def test_a_character_sent_as_raw_surrogates_is_the_id_that_is_echoed(server, user):
    fields = {"request_id": "r", "user_id": f"{user}\ud83d\ude00", "session_id": "s", "messages": [{"content": "kiln"}]}
    body = json.dumps(fields, ensure_ascii=False).encode(errors="surrogatepass")
    echoed = server.http.post("/add", content=body).json()["user_id"]
    assert "kiln" in server.search(echoed, "kiln")[0]["content"]
