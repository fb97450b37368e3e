"""Every cell of the input policy's table."""

import base64

import pytest

from tests.pictures import claiming, landscape, parts, saved
from tests.servers import message
from tests.wire import answer, begun, metric, reason, refusal, stored

MAY_8 = 1683554160000
INVALID = 422, "invalid_request"
MISSING = object()
PNG = saved(landscape(1, (24, 18)))


@pytest.fixture(scope="module", params=["strict", "standard", "tolerant"])
def policy(request):
    return request.param


@pytest.fixture(scope="module")
def target(request, policy, start_module_server):
    """The shared server asks for no policy, so it also shows which is the default."""
    if policy == "standard":
        return request.getfixturevalue("server")
    return start_module_server(env={"MINUTEBOOK_INPUT_POLICY": policy})


def add_body(user, **changes):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message("The kettle is blue.")]}
    return {name: value for name, value in (body | changes).items() if value is not MISSING}


def search_body(user, **changes):
    body = {"user_id": user, "query": "kettle", "top_k": 5}
    return {name: value for name, value in (body | changes).items() if value is not MISSING}


def assert_refused(target, user, response, field):
    assert refusal(response) == INVALID
    assert field in reason(response)
    assert user not in response.text
    assert stored(target, user) == []


def assert_warned(response, field):
    assert response.status_code == 200, response.text
    assert any(field in warning for warning in response.json()["warnings"]), response.text


def assert_accepted(response):
    assert response.status_code == 200, response.text
    assert "warnings" not in response.json()


def test_a_correct_request_gets_no_warning(target, user):
    said = [message("The kettle is blue.", timestamp=MAY_8), message(parts("Is it?", PNG), "assistant")]
    assert_accepted(target.post("/add", add_body(user, messages=[*said, message("Yes.") | {"timestamp": None}])))
    for options in (MISSING, None, [], ["A. blue", "B. red"]):
        assert_accepted(target.post("/search", search_body(user, options=options)))


@pytest.mark.parametrize("path", ["/add", "/search", "/delete"])
def test_what_is_not_a_json_object_is_refused(target, path):
    for body in (b"user_id=ana", b"{'user_id': 'ana'}", b'{"a": 1,}', b'{"a": 1} x', b'{"a": "\xe9t\xe9"}', b"[1, 2"):
        assert refusal(target.http.post(path, content=body)) == (400, "bad_json"), body
    for body in ([], "text", 7, None):
        assert refusal(target.post(path, body)) == INVALID


def test_an_id_that_is_missing_empty_or_no_string_is_refused(target, user):
    for value in (MISSING, None, "", 7, True, ["a"], "x" * 4097):
        assert_refused(target, user, target.post("/add", add_body(user, request_id=value)), "request_id")
        for path, body in (("/add", add_body(user, user_id=value)), ("/search", search_body(user, user_id=value))):
            assert "user_id" in reason(response := target.post(path, body))
            assert refusal(response) == INVALID


def test_messages_that_are_no_list_are_refused(target, user):
    for value in (MISSING, None, "hello", message("hello")):
        assert_refused(target, user, target.post("/add", add_body(user, messages=value)), "messages")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"messages": [{"content": "The kettle is blue."}]}, "messages[0].role"),
        ({"metadata": {"a": 1}}, "metadata"),
        ({"messages": [message("The kettle is blue.") | {"mood": "calm"}]}, "mood"),
        ({"messages": [message([{"type": "text", "text": "The kettle is blue.", "cache": 1}])]}, "cache"),
    ],
)
def test_a_loose_add_is_accepted_except_by_strict(target, policy, user, changes, field):
    response = target.post("/add", add_body(user, **changes))
    if policy == "strict":
        assert_refused(target, user, response, field)
    else:
        assert_accepted(response)
        assert "user: The kettle is blue." in target.search(user, "kettle")[0]["content"]


def test_top_k_is_100_when_missing_except_to_strict(target, policy, user):
    for session in range(0 if policy == "strict" else 101):
        target.add(user, [f"Speaker {session}: kettle"], session_id=str(session))
    without, unknown = (target.post("/search", search_body(user, **it)) for it in ({"top_k": MISSING}, {"filters": 1}))
    if policy == "strict":
        assert (refusal(without), refusal(unknown)) == (INVALID, INVALID)
        assert "top_k" in reason(without) and "filters" in reason(unknown)
    else:
        assert_accepted(without)
        assert_accepted(unknown)
        assert len(without.json()["data"]) == 100


def test_an_add_over_30_mib_is_accepted_except_by_strict(target, policy, user):
    padded = type(PNG)(PNG.data + bytes(8 * 2**20), PNG.media_type)
    response = target.post("/add", add_body(user, messages=[message(parts("kettle", padded))] * 4))
    if policy == "strict":
        assert_refused(target, user, response, "30 MiB")
    else:
        assert_accepted(response)
        assert len(stored(target, user)) == 4


@pytest.mark.parametrize("path", ["/add", "/search"])
def test_a_body_cut_off_anywhere_is_retried_only_under_tolerant(target, policy, path):
    whole = '\ufeff {"a": "é😀 \\ud800 \\ud83d\\ude00\\n", "b": [-1.5e+3, true, null, {}]}'.encode()
    for end in range(len(whole)) if path == "/add" else (0, 20):
        response = target.http.post(path, content=whole[:end])
        assert refusal(response) == (503 if policy == "tolerant" else 400, "cut_off_body"), whole[:end]
        assert ("retry-after" in response.headers) == (policy == "tolerant")


@pytest.mark.parametrize(
    ("changes", "field", "kept"),
    [
        ({"messages": []}, "messages", 0),
        *(({"session_id": value}, "session_id", 1) for value in (MISSING, None, "", 7)),
    ],
)
def test_an_unworkable_add_succeeds_only_under_tolerant(target, policy, user, changes, field, kept):
    response = target.post("/add", add_body(user, **changes))
    if policy != "tolerant":
        assert_refused(target, user, response, field)
    else:
        assert_warned(response, field)
        assert isinstance(response.json()["session_id"], str)
        assert len(target.search(user, "kettle")) == kept


@pytest.mark.parametrize(
    ("field", "values", "found"),
    [
        ("query", [MISSING, None, "", " \n", [], parts(" ")], 0),
        ("top_k", [0, -1], 0),
        ("top_k", [1001, 10**30, 2.5, "many", True], 1),
        ("max_tokens", [0, "plenty"], 1),
        ("explain", ["yes"], 1),
    ],
)
def test_an_unworkable_search_succeeds_only_under_tolerant(target, policy, user, field, values, found):
    target.post("/add", add_body(user))
    for value in values:
        response = target.post("/search", search_body(user, **{field: value}))
        if policy != "tolerant":
            assert refusal(response) == INVALID
            assert field in reason(response)
        else:
            assert_warned(response, field)
            assert len(response.json()["data"]) == found


def test_another_body_under_a_known_id_is_a_further_write_only_under_tolerant(target, policy, user):
    target.add(user, ["first"], request_id="r")
    second, again = (target.try_add(user, ["second"], request_id="r") for _ in range(2))
    target.add(user, ["first"], request_id="r")
    if policy == "tolerant":
        assert_warned(second, "request_id")
        assert again.status_code == 200
        assert stored(target, user) == [["first"], ["second"]]
        assert len({item["id"] for word in ("first", "second") for item in target.search(user, word, top_k=1)}) == 2
    else:
        assert refusal(second) == refusal(again) == (409, "request_conflict")
        assert stored(target, user) == [["first"]]


@pytest.mark.parametrize(
    ("odd", "field", "kept"),
    [
        *((message(blank), "content", []) for blank in ("", " \n\t", None, [], parts(" "))),
        ({"role": "user"}, "content", []),
        *((message("odd", role), "role", [["odd"]]) for role in ("system", "tool", "User", "", 7)),
        (message([{"type": "audio", "data": "AAAA"}, *parts("odd")]), "content[0]", [["odd"]]),
        (message([{"type": "quote", "text": "odd"}]), "content[0]", [["odd"]]),
        (message({"answer": 42}), "content", [['{"answer": 42}']]),
        ("odd", "", [["odd"]]),
    ],
)
def test_odd_content_loses_nothing_else_except_under_strict(target, policy, user, odd, field, kept):
    response = target.post("/add", add_body(user, messages=[message("before"), odd, message("after")]))
    if policy == "strict":
        assert_refused(target, user, response, f"messages[1].{field}".rstrip("."))
    else:
        assert_warned(response, f"messages[1].{field}".rstrip("."))
        assert stored(target, user) == [["before"], *kept, ["after"]]


READABLE = ["2023-05-08T13:56:00Z", "2023-05-08 15:56:00+02:00", " 2023-05-08t13:56 ", str(MAY_8), MAY_8 + 0.25]
IN_SECONDS = [MAY_8 // 1000, MAY_8 / 1000 + 0.5, str(MAY_8 // 1000)]
UNREADABLE = ["last Tuesday", "", "08/05/2023", True, [], {}, float("nan"), 253402300800000, -62135596800001, 10**400]


@pytest.mark.parametrize("timestamp", READABLE + IN_SECONDS + UNREADABLE, ids=lambda value: repr(value)[:30])
def test_an_odd_timestamp_is_read_or_dropped_except_by_strict(target, policy, user, timestamp):
    response = target.try_add(user, [message("The kettle is blue.", timestamp=timestamp)])
    if policy == "strict":
        assert_refused(target, user, response, "messages[0].timestamp")
    else:
        assert_warned(response, "messages[0].timestamp")
        (item,) = target.search(user, "kettle")
        assert item.get("created_at") == (None if timestamp in UNREADABLE else "2023-05-08T13:56:00Z")


def linked(url):
    return {"type": "image_url", "image_url": {"url": url}}


IMAGES = {
    "broken": lambda _: (linked("data:image/png;base64," + base64.b64encode(PNG.data[:60]).decode()), False),
    "not base64": lambda _: (linked("data:image/png;base64,é"), False),
    "remote": lambda target: (linked(f"{target.url}/info"), False),
    "too many pixels": lambda _: (*parts(claiming(9000, 9000)), False),
    "another format": lambda _: (*parts(saved(landscape(1, (24, 18)), "GIF")), True),
    "over 10 MiB": lambda _: (*parts(type(PNG)(PNG.data + bytes(10 * 2**20), PNG.media_type)), True),
}


@pytest.mark.parametrize("flaw", IMAGES)
def test_an_odd_image_is_used_or_skipped_except_by_strict(target, policy, user, flaw):
    image, usable = IMAGES[flaw](target)
    fetched = metric(target, "minutebook_requests_total", route="/info")
    response = target.try_add(user, [message([*parts("The kettle."), image])])
    if policy == "strict":
        assert_refused(target, user, response, "messages[0].content[1].image_url")
    else:
        assert_warned(response, "messages[0].content[1].image_url")
        ((text, *images),) = stored(target, user)
        assert (text, len(images)) == ("The kettle.", usable)
    assert metric(target, "minutebook_requests_total", route="/info") == fetched


def test_nul_and_lone_surrogates_are_replaced_under_every_policy(target, user):
    assert_warned(target.try_add(user, ["a\0kettle \ud800 and \udfff"]), "U+FFFD")
    assert stored(target, user) == [["a\ufffdkettle \ufffd and \ufffd"]]
    response = target.try_search(user, "\0kettle\ud800", options=["A. \0", "B. \udc00"])
    assert_warned(response, "U+FFFD")
    assert "a\ufffdkettle \ufffd and \ufffd" in response.json()["data"][0]["content"]


def test_a_body_over_the_limit_is_refused_unread_under_every_policy(target):
    for path in ("/add", "/search", "/delete"):
        with begun(target, path, 64 * 2**20 + 1) as connection:
            assert refusal(answer(connection)) == (413, "body_too_large")


def test_a_wrong_weight_is_refused_under_every_policy(target, user):
    for weights in ({"telepathy": 1}, {"lexical": "1"}, {"lexical": float("nan")}, {"lexical": 1e9}, [1]):
        assert refusal(target.try_search(user, "kettle", weights=weights)) == INVALID
