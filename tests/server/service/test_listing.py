"""/sessions and /messages, and a Search that keeps to some of them."""

import pytest

from minutebook_server.wire.listing import PAGE_BYTES
from tests.history import DAY, noon
from tests.pictures import landscape, parts, saved
from tests.servers import message
from tests.wire import reason, refusal

MAY = noon("2024-05-08")
ODD = "odd\0\ud800 记忆"


def pages(server, path, user, **fields):
    while True:
        response = server.post(path, {"user_id": user} | fields)
        assert response.status_code == 200, response.text
        yield response.json()["data"]
        if not (cursor := response.json()["next"]):
            return
        fields["cursor"] = cursor


@pytest.fixture(scope="module")
def ana(server):
    said = [
        ("one", [message("Ana: My kettle is blue.", timestamp=MAY), message("Ben: My kettle is red.", timestamp=MAY)]),
        (ODD, [message("A kettle boils water.", "assistant", MAY + DAY)]),
        ("one", [message("Ana: I descaled the kettle.", timestamp=MAY + 2 * DAY)]),
        ("undated", [message("The kettle came in a box.")]),
    ]
    for number, (session, messages) in enumerate(said):
        server.add("listed ana", messages, request_id=f"r{number}", session_id=session)
    return "listed ana"


def test_sessions_come_in_the_order_in_which_they_began(server, ana):
    one = {"session_id": "one", "messages": 3, "first_at": "2024-05-08T12:00:00Z", "last_at": "2024-05-10T12:00:00Z"}
    (whole,) = pages(server, "/sessions", ana)
    undated = {"session_id": "undated", "messages": 1, "title": "The kettle came in a box."}
    assert (whole[0], whole[1]["session_id"], whole[2]) == (one | {"title": "My kettle is blue."}, ODD, undated)
    assert list(pages(server, "/sessions", ana, limit=2)) == [whole[:2], whole[2:]]
    assert list(pages(server, "/v1/sessions", ana, limit=1, newest_first=True)) == [[it] for it in whole[::-1]]


def test_a_title_has_nothing_that_was_forgotten(server, user):
    server.add(user, [message("My door code is 482913."), message("Please forget my door code.")])
    assert [it.get("title") for page in pages(server, "/sessions", user) for it in page] == [None]


def test_a_search_for_what_is_relevant_says_that_it_was_judged(server, ana):
    assert server.try_search(ana, "Explain photosynthesis.", relevant=True).json() == {"data": [], "relevant": True}
    assert "descaled" in server.search(ana, "Who descaled the kettle?", relevant=True)[0]["content"]


def test_messages_come_as_they_were_sent(server, ana):
    (whole,) = pages(server, "/messages", ana)
    ids = {"id": whole[2]["id"], "request_id": "r1", "session_id": ODD}
    said = {"role": "assistant", "created_at": "2024-05-09T12:00:00Z", "content": "A kettle boils water."}
    assert (len(whole), whole[2]) == (5, ids | said)
    assert list(pages(server, "/messages", ana, limit=5)) == [whole]
    assert list(pages(server, "/messages", ana, session_id="one", limit=1)) == [[whole[n]] for n in (0, 1, 3)]
    assert list(pages(server, "/messages", ana, newest_first=True, limit=4)) == [whole[:0:-1], whole[:1]]


def test_writes_between_two_pages_shift_nothing(guarded, user):
    for text in "abcd":
        guarded.add(user, [text], request_id=text)
    paged = pages(guarded, "/messages", user, limit=2)
    next(paged)
    guarded.post("/erase", {"user_id": user, "request_id": "b"})
    guarded.add(user, ["e"])
    assert [it["content"] for page in paged for it in page] == ["c", "d", "e"]


def test_images_come_whole_and_large_messages_end_a_page_early(guarded, user):
    guarded.add(user, [message(content := parts("Look.", saved(landscape(1))))])
    for _ in range(6):
        guarded.add(user, [large := "Wide.".ljust(PAGE_BYTES // 5 + 1)])
    found = [[it["content"] for it in page] for page in pages(guarded, "/messages", user)]
    assert found == [[content, *[large] * 5], [large]]


@pytest.mark.parametrize("path", ["/sessions", "/messages"])
def test_nobody_has_an_empty_page(server, user, path):
    assert list(pages(server, path, user)) == [[]]


@pytest.mark.parametrize(
    "fields", [{"limit": 0}, {"limit": 1001}, {"limit": True}, {"cursor": "next"}, {"newest_first": 1}, {"sesion": "a"}]
)
def test_a_flawed_listing_is_refused_by_name(server, ana, fields):
    response = server.post("/messages", {"user_id": ana} | fields)
    assert refusal(response) == (422, "invalid_request") and next(iter(fields)) in reason(response)


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        ({}, "blue red boils descaled box"),
        ({"session_id": "one"}, "blue red descaled"),
        ({"session_id": ODD}, "boils"),
        ({"session_id": "two"}, ""),
        ({"speaker": " ana: "}, "blue descaled"),
        ({"speaker": "Assistant"}, "boils"),
        ({"speaker": "Cy"}, ""),
        ({"since": "2024-05-09"}, "boils descaled"),
        ({"before": MAY + DAY}, "blue red"),
        ({"since": MAY + DAY, "before": "2024-05-09T14:01+02:00"}, "boils"),
        ({"session_id": "one", "speaker": "Ana", "before": "2024-05-09", "since": None}, "blue"),
    ],
)
def test_a_search_shows_nothing_from_outside_its_filter_not_even_a_neighbour(server, ana, only, expected):
    answer = server.try_search(ana, "kettle", only=only).json()
    shown = " ".join(item["content"] for item in answer["data"])
    assert [word for word in ("blue", "red", "boils", "descaled", "box") if word in shown] == expected.split()
    assert "only" in answer


def test_a_filter_fills_top_k_from_inside_it(server, user):
    for number in range(30):
        server.add(user, [f"My kettle number {number} is a fine kettle."], session_id=f"s{number}")
    server.add(user, ["We had tea."], session_id="tea")
    (item,) = server.search(user, "kettle", top_k=1, only={"session_id": "tea"})
    assert item["content"].endswith("We had tea.")


def test_a_version_outside_the_filter_is_not_brought_in_and_a_request_outside_it_still_hides(server, user):
    said = ["I live in Lisbon.", "My locker code is 4417.", "I now live in Oslo.", "Please forget my locker code."]
    for day, text in enumerate(said):
        server.add(user, [message(text, timestamp=MAY + day * DAY)], session_id=str(day))
    assert "Oslo" in server.search(user, "Where do I live?")[0]["content"]
    early = {"before": MAY + 2 * DAY}
    found = str(server.search(user, "Where do I live?", only=early))
    assert ("Lisbon" in found, "Oslo" in found) == (True, False)
    assert "4417" not in str(server.search(user, "What is my locker code?", only=early))


@pytest.mark.parametrize(
    "only", ["one", {"session": "one"}, {"speaker": " "}, {"since": "last week"}, {"since": MAY, "before": MAY}]
)
def test_a_flawed_filter_is_refused(server, ana, only):
    response = server.try_search(ana, "kettle", only=only)
    assert refusal(response) == (422, "invalid_request") and "only" in reason(response)


def test_last_time_is_the_last_session_within_the_filter(server, user):
    said = ["We talked about the weather.", "I repotted the basil.", "What did we talk about last time?"]
    for day, text in enumerate(said):
        server.add(user, [message(text, timestamp=MAY + day * DAY)], session_id=str(day))
    first, *_ = server.search(user, said[-1], only={"before": MAY + 2 * DAY})
    assert "basil" in first["content"]
