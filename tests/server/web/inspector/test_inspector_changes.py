"""The inspector, in Chromium, while things change: erasures, others' writes, narrower keys, and outages."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.server.web.inspector.browser import NARROW, ask, enter, press, sessions_found, tab_on, visit
from tests.servers import cluster, eventually, message, postmaster

KEYS = {
    "MINUTEBOOK_API_KEYS": "full-key",
    "MINUTEBOOK_KEYS__ANA__KEY": "ana-key",
    "MINUTEBOOK_KEYS__ANA__USER": "team/ana",
    "MINUTEBOOK_KEYS__TEAM__KEY": "team-key",
    "MINUTEBOOK_KEYS__TEAM__PREFIX": "team/",
    "MINUTEBOOK_KEYS__TEAM__READ_ONLY": "true",
}
ADDS = [
    ("kitchen", ["The kettle is blue.", "The password is hunter2."]),
    ("kitchen", ["The toaster is red.", "The oven is cold."]),
    ("kitchen", ["The fridge hums."]),
    ("garden", ["The pond has a heron."]),
]
TEXTS = [text for _, texts in ADDS for text in texts]


@pytest.fixture(scope="module")
def data_dir(new_folder):
    return new_folder()


@pytest.fixture(scope="module")
def keyed(start_module_server, data_dir):
    return start_module_server("--data-dir", data_dir, env=KEYS)


@pytest.fixture(scope="module")
def tab(keyed):
    with tab_on(keyed.url, ["full-key", "ana-key", "team-key"]) as page:
        yield page


@pytest.fixture
def empty(keyed):
    for row in keyed.post("/ui/private/users", {}).json()["rows"]:
        keyed.post("/delete", {"user_id": row["user_id"]})
    return keyed


@pytest.fixture
def stocked(empty):
    for session, texts in ADDS:
        empty.add("team/ana", texts, session_id=session)
    return empty


def kept(server):
    return [one["content"] for one in server.post("/messages", {"user_id": "team/ana"}).json()["data"]]


def offer_to_erase(page, text, label):
    page.locator("#transcript .message", has_text=text).get_by_role("button", name=label, exact=True).click()


@pytest.mark.parametrize(("key", "user"), [("full-key", "ana"), ("ana-key", "team/ana")])
def test_an_empty_server_shows_an_add_that_works(tab, empty, key, user):
    page = visit(tab, key)
    command = page.locator(".example").text_content()
    assert key not in command
    subprocess.run(command, shell=True, env=os.environ | {"KEY": key, "no_proxy": "*"}, check=True, capture_output=True)
    press(page, "Refresh")
    expect(page.locator("#user")).to_have_text(user)
    ask(page, "beagle")
    expect(page.locator(".result mark")).to_have_text("beagle")


def test_a_message_an_add_and_a_session_are_erased_after_a_dry_run(tab, stocked):
    page = visit(tab, "full-key", user="team/ana", q="password")
    sessions_found(page).first.click()
    doomed, shown = page.locator("#doomed .text"), page.locator("#transcript .text")
    for call_off in (lambda: press(page, "Cancel"), lambda: page.keyboard.press("Escape")):
        offer_to_erase(page, "hunter2", "Erase")
        expect(doomed).to_have_text(["The password is hunter2."])
        expect(page.get_by_role("button", name="Cancel")).to_be_focused()
        call_off()
        expect(doomed).to_have_count(0)
    offer_to_erase(page, "hunter2", "Erase")
    expect(doomed).to_have_count(1)
    assert kept(stocked) == TEXTS
    press(page, "Erase for good")
    expect(page.locator("#news")).to_have_text("Erased 1 message.")
    expect(shown).to_have_text([TEXTS[0], *TEXTS[2:5]])
    assert "hunter2" not in page.content()

    offer_to_erase(page, "oven", "Erase its Add")
    expect(doomed).to_have_text(TEXTS[2:4])
    press(page, "Erase for good")
    expect(shown).to_have_text([TEXTS[0], TEXTS[4]])

    press(page, "Erase the session")
    expect(doomed).to_have_text([TEXTS[0], TEXTS[4]])
    stocked.add("team/ana", ["The sink drips."], session_id="kitchen")
    press(page, "Erase for good")
    expect(page.locator("#erasure-title")).to_contain_text("It has changed meanwhile")
    expect(doomed).to_have_text([TEXTS[0], TEXTS[4], "The sink drips."])
    press(page, "Erase for good")
    expect(page.locator("#news")).to_have_text("Erased 3 messages.")
    expect(page.locator("#sessions bdi")).to_have_text(["garden"])
    expect(page.locator("#transcript")).to_be_hidden()
    assert kept(stocked) == TEXTS[5:]


def test_the_dialog_shows_the_whole_message_with_its_date_and_session(tab, empty):
    long = " ".join(f"word{number}" for number in range(600))
    empty.add("team/ana", ["A first one.", message(long, timestamp="2023-05-08T15:56:00+02:00")], session_id="diary")
    page = visit(tab, "full-key", NARROW, user="team/ana", session="diary")
    offer_to_erase(page, "word1", "Erase")
    facts = ["8 May 2023, 15:56:00 +02:00", "message 2", "in session diary"]
    expect(page.locator("#doomed .head > span")).to_have_text(facts)
    page.locator("#doomed").get_by_role("button", name="Show more").click()
    expect(page.locator("#doomed .text")).to_have_text(long)
    expect(page.locator("#proceed")).to_be_in_viewport(ratio=1)


@contextmanager
def erasures(page, answer):
    """`answer` is given each request to /erase, with its body."""
    with page.route("**/erase", lambda route: answer(route, route.request.post_data_json)):
        yield


def refuse(route):
    route.fulfill(status=503, json={"detail": {"code": "model_unavailable", "reason": "the embedder is down"}})


@pytest.mark.parametrize(
    ("dry_run", "fail", "title"),
    [
        (True, lambda route: route.abort(), "Nothing was erased."),
        (False, refuse, "Nothing was erased."),
        (False, lambda route: route.abort(), "The erasure was not confirmed, so the text may still be stored."),
    ],
)
def test_a_failed_erasure_says_what_is_known_and_can_be_tried_again(tab, stocked, dry_run, fail, title):
    page = visit(tab, "full-key", user="team/ana", session="kitchen")
    with erasures(page, lambda route, body: fail(route) if body["dry_run"] == dry_run else route.continue_()):
        offer_to_erase(page, "hunter2", "Erase")
        if not dry_run:
            press(page, "Erase for good")
        expect(page.locator("#erasure-title")).to_have_text(title)
    expect(page.locator("#news")).to_be_empty()
    assert kept(stocked) == TEXTS
    press(page, "Try again")
    press(page, "Erase for good")
    expect(page.locator("#news")).to_have_text("Erased 1 message.")


def test_what_stays_hidden_is_listed_and_can_be_erased_too(tab, stocked):
    def with_hidden(route, body):
        hidden = stocked.post("/erase", {"user_id": "team/ana", "session_id": "kitchen", "dry_run": True}).json()
        covered = [one for one in hidden["messages"] if one["opening"] in TEXTS[:2]]
        route.fulfill(json=route.fetch().json() | ({"still_hidden": covered} if "session_id" in body else {}))

    page = visit(tab, "full-key", user="team/ana", session="garden")
    with erasures(page, with_hidden):
        press(page, "Erase the session")
        expect(page.locator("#doomed")).to_contain_text("2 messages that it covered will stay stored, and hidden")
        expect(page.locator(".still-hidden .text")).to_have_text(TEXTS[:2])
        expect(page.locator(".still-hidden .where")).to_have_text(["in session kitchen"] * 2)
        page.get_by_label("Erase this too").last.check()
        press(page, "Erase for good")
        expect(page.locator("#news")).to_have_text("Erased 2 messages. Still stored, and hidden: 1 message.")
    assert kept(stocked) == [TEXTS[0], *TEXTS[2:5]]


def erase_elsewhere(server, text):
    (found,) = [it for it in server.post("/messages", {"user_id": "team/ana"}).json()["data"] if it["content"] == text]
    server.post("/erase", {"user_id": "team/ana", "id": found["id"]})


def test_nothing_that_the_page_has_kept_outlives_a_change_from_elsewhere(tab, stocked):
    page = visit(tab, "full-key", user="team/ana", q="password", **{"weight.lexical": 2})
    results, session = page.locator("#results"), page.locator("#transcript")
    expect(results).to_contain_text("hunter2")
    erase_elsewhere(stocked, TEXTS[1])
    stocked.add("team/ana", ["The password is in the safe."], session_id="study")
    press(page, "Reset")
    expect(results).to_contain_text("in the safe")
    assert "hunter2" not in page.content()

    page.locator("#sessions .entry", has_text="kitchen").click()
    expect(session).to_contain_text("toaster")
    erase_elsewhere(stocked, TEXTS[2])
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("main")).not_to_contain_text("toaster")
    expect(session).to_contain_text("oven")

    stocked.add("team/ana", ["The password has expired."], session_id="study")
    page.go_back()
    expect(results).to_contain_text("has expired")


def test_what_has_not_changed_is_neither_searched_nor_drawn_again(tab, stocked):
    page, searches = visit(tab, "full-key", user="team/ana", q="password", session="kitchen"), []
    page.locator(".erase").last.focus()
    with page.route("**/ui/private/search", lambda route: (searches.append(route), route.continue_())):
        stocked.add("team/bo", ["Another user writes."])
        with page.expect_request_finished(lambda request: request.url.endswith("/messages")):
            page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#users .entry")).to_have_count(2)
    expect(page.locator(".erase").last).to_be_focused()
    assert not searches


def test_ids_that_start_alike_are_shown_whole_with_their_difference_in_bold(tab, empty):
    start = "evaluation/2026-09-14T08:00/long-conversations/shard-0007/"
    for name in ("ana ", "ana", f"{start}conv-12", f"{start}conv-13"):
        empty.add(name, ["A heron."], session_id=start * 3)
    page = visit(tab, "full-key", q="heron")
    expect(page.locator("#users .id")).to_have_text([f"{start}conv-13", f"{start}conv-12", "ana", '"ana "'])
    expect(page.locator("#users .id b")).to_have_text(["13", "12"])
    for shown in (page.locator("#users .id b").first, page.locator("#sessions .id"), page.locator(".result .id")):
        expect(shown).to_be_in_viewport(ratio=1)


def test_what_others_add_and_delete_meanwhile_is_shown(tab, stocked):
    page = visit(tab, "full-key", user="team/ana", session="garden")
    expect(page.locator("#sessions bdi")).to_have_text(["garden", "kitchen"])
    expect(page.locator(".message")).to_have_count(1)
    stocked.add("team/ana", ["It has a carp too."], session_id="garden")
    page.locator("#sessions .entry", has_text="garden").click()
    expect(page.locator(".message")).to_have_count(2)
    stocked.add("team/ana", ["The attic has a bat."], session_id="attic")
    ask(page, "bat")
    expect(page.locator("#sessions bdi")).to_have_text(["attic", "garden", "kitchen"])
    stocked.post("/delete", {"user_id": "team/ana"})
    sessions_found(page).first.click()
    expect(page.locator("#transcript")).to_contain_text("They may have been erased, or their user deleted.")
    expect(page.locator("#gone")).to_be_visible()
    expect(page.locator(".entry")).to_have_count(0)


@pytest.mark.parametrize(
    ("key", "reach", "users", "erasers"),
    [
        ("ana-key", ["key for team/ana"], ["team/ana"], 3),
        ("team-key", ["key for team/…", "read-only key"], ["team/bo", "team/ana"], 0),
    ],
)
def test_a_narrower_key_reaches_nothing_else_and_the_page_works_for_it(tab, stocked, key, reach, users, erasers):
    for user in ("team/bo", "outsider"):
        stocked.add(user, ["My heron is private."], session_id="garden")
    page = visit(tab, key, user="outsider", q="heron", session="garden")
    expect(page.locator("#problem")).to_contain_text("(403): this key does not reach that user")
    expect(page.locator("#transcript")).to_contain_text("could not be loaded")
    expect(page.locator(".reach")).to_have_text(reach)
    expect(page.locator("#users bdi")).to_have_text(users)
    assert "is private" not in page.content()
    page.locator("#users .entry", has_text="team/ana").click()
    sessions_found(page).first.click()
    expect(page.locator(".sought mark")).to_have_text("heron")
    expect(page.locator(".erase")).to_have_count(erasers)
    expect(page.locator("#problem")).to_be_hidden()


def fails_with(page, question, advice):
    enter(page, "#query", question)
    expect(page.locator("#results")).to_have_text("The search failed, so there are no results.")
    expect(page.locator("#tally")).to_be_empty()
    expect(page.locator("#problem")).to_contain_text(advice)
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)


def test_results_go_while_postgres_is_stopped(tab, stocked, data_dir):
    page = visit(tab, "full-key", NARROW, user="team/ana")
    ask(page, "kettle")
    # Or the server would start it again at once.
    (obstacle := cluster(data_dir) / "postgresql.auto.conf").write_text("no_such_setting = on")
    try:
        postmaster(data_dir).send_signal(signal.SIGINT)
        eventually(lambda: "Trying again" in stocked.log)
        # Health lags, and its 200 from before the outage must not pass for the recovery.
        eventually(lambda: stocked.http.get("/health").status_code == 503)
        fails_with(page, "heron", "Check that Postgres is running, then try again.")
    finally:
        obstacle.write_text("")
        eventually(lambda: stocked.http.get("/health").is_success)
    press(page, "Try again")
    expect(page.locator(".result mark")).to_have_text("heron")
    expect(page.locator("#problem")).to_be_hidden()


def test_results_go_while_the_server_hangs_or_is_stopped(tab, stocked):
    """It comes last, since the server stays stopped."""
    tab.clock.install()
    page = visit(tab, "full-key", user="team/ana")
    ask(page, "kettle")
    stocked.process.send_signal(signal.SIGSTOP)
    try:
        enter(page, "#query", "toaster")
        expect(page.locator("#results")).to_have_text("Searching…")
        page.clock.fast_forward("00:05")
        expect(page.locator("#waiting")).to_be_in_viewport()
    finally:
        stocked.process.send_signal(signal.SIGCONT)
    expect(page.locator(".result mark")).to_have_text("toaster")
    expect(page.locator("#waiting")).to_be_hidden()

    stocked.stop()
    fails_with(page, "heron", "Check that it is running, then try again.")
