"""The demo's inspector, in Chromium: where one is, what is shown, and whether everyone can use it."""

import os
import re
import signal
import socket
import sys

import httpx
import pytest
from playwright.sync_api import expect

from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings
from minutebook_server.web.app import create_app
from minutebook_server.web.inspector.routes import VIEWS
from minutebook_server.web.inspector.sample import QUESTIONS
from minutebook_server.wire.results import data_url
from tests.forked import Forked
from tests.pictures import landscape, saved
from tests.server.web.inspector.browser import NARROW, WIDE, ask, enter, press, sessions_found, tab_on, visit
from tests.servers import Server, message
from tests.units import ON_THE_PATH

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>walrus</b>'
PICTURE = saved(landscape(1).resize((1500, 1000)))
RARE_LINES = {100: "warning: the pangolin is deprecated", 650: "error: the axolotl overflowed"}
LOG = "[tool_result] " + "\n".join(
    RARE_LINES.get(line, f"compiled src/module_{line}.c into build/module_{line}.o") for line in range(1, 701)
)
FERRY = {"user": "sample-chat", "q": QUESTIONS["sample-chat"][0]}
PROFILE = """
extends = "lexical"
require_key = true
inspector = false
filters.secrets.use = "tests.units:Secrets"
rewriters.also.use = "tests.units:Also"
"""
# WCAG 2's ratio, for each text in sight against the first background behind it.
CONTRASTS = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (value) => ((value /= 255) <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility() && (hasText(element) || element.placeholder))
    .map((element) => {
      const ink = getComputedStyle(element, element.placeholder ? "::placeholder" : null).color;
      const ratio = light(channels(ink)) / light(behind(element));
      return [Math.max(ratio, 1 / ratio), element.outerHTML.slice(0, 80)];
    });
}"""


class Demo(Server):
    """A server that `minutebook demo` started, known by what it printed."""

    def __init__(self, lines):
        ready = next(found for line in lines if (found := re.match(r"Open (\S+)/ui .* key (\S+)", line)))
        self.url, self.key = ready.groups()
        self.http = httpx.Client(base_url=self.url, timeout=120, verify=False, headers={"X-Api-Key": self.key})


@pytest.fixture(scope="module")
def port():
    """Bound and not listening, so that it is given to nobody else, and yet the demo can have it."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        number = held.getsockname()[1]
        if sys.platform != "linux":  # no other lets two sockets share a port in this way
            held.close()
        yield number


@pytest.fixture(scope="module")
def demo(tmp_path_factory, port):
    """It must keep clear of the real server's data, and stop at Ctrl-C."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "keyed.toml").write_text(PROFILE)
    env = (
        os.environ
        | ON_THE_PATH
        | {"MINUTEBOOK_DATA_DIR": str(folder / "real"), "MINUTEBOOK_FROZEN": "of-the-real-server.json"}
    )
    command = ["demo", "--profile", folder / "keyed.toml", "--port", str(port)]
    with Forked(command, env, folder / "log") as process:
        try:
            server = Demo(process.stdout)
            with server.http:
                yield server
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(60)
    assert process.poll() == 0
    assert not (folder / "real").exists()
    with pytest.raises(httpx.ConnectError):
        httpx.get(server.url)


@pytest.fixture(scope="module")
def stocked(demo):
    for first in (0, 40):
        lines = [f"Filler {'zebra' if line == 70 else 'line'} number {line}." for line in range(first, first + 40)]
        demo.add("long", [" ".join(["A long opening."] * 200), *lines])
        demo.add("long", ["Another session, between the two.", " "], session_id="other")
    demo.add("long", [f"A secret: {MARKUP}"], session_id="hush")
    demo.add("Ünal/Agent", ["Build it.", LOG, message("The build failed.", role="assistant")], session_id="build")
    for number in range(55):
        demo.add("many", [f"Guest {number}: The heron ate {'a frog ' * (number % 7)}today."], session_id=f"s{number}")
    demo.add(MARKUP, [message(MARKUP, role="<i>role</i>")], session_id=MARKUP)
    picture = [{"type": "text", "text": "A view."}, {"type": "image_url", "image_url": {"url": data_url(PICTURE)}}]
    demo.add("ana", [message(picture)], session_id="album")
    demo.add("ana", [message("🐕 My dogs love running.", timestamp=1683554160000)], session_id="pets")
    demo.add("ana", ["我对花生过敏。"], session_id="food")
    return demo


@pytest.fixture(scope="module")
def tab(stocked):
    with tab_on(stocked.url, [stocked.key]) as page:
        yield page


@pytest.fixture
def at(tab, stocked):
    """Opens the page at a place."""
    return lambda **place: visit(tab, stocked.key, **place)


def view(server, name, **body):
    return server.post(f"/ui/private/{name}", body)


def sessions_of(items):
    return [item["session_id"] for item in items]


def test_the_page_asks_for_the_key_and_keeps_it_until_told_to_forget(tab, stocked):
    page = visit(tab, None, **FERRY)
    enter(page, "#key", "wrong 钥匙")
    expect(page.locator("#problem")).to_contain_text("does not know that key")
    enter(page, "#key", f" {stocked.key} ")
    expect(page.locator("#tally q")).to_have_text(FERRY["q"])
    page.reload()
    expect(page.locator("#users .entry")).to_have_count(8)
    press(page, "Forget the key")
    expect(page.locator("#key")).to_be_visible()
    expect(page.locator(".entry, .result")).to_have_count(0)


def test_a_search_shows_matches_and_shares_and_weights_move_it(at, stocked):
    page, query = at(), "Does the dog run, in May 2023?"
    expect(page.locator("#user")).to_have_text("ana")
    ask(page, query)
    found = stocked.search("ana", query, explain=True)
    results = page.locator(".result")
    expect(sessions_found(page)).to_have_text(sessions_of(found))
    # The date is in the result, but was never indexed as words.
    expect(results.first).to_contain_text("May 2023")
    expect(results.first.locator("mark")).to_have_text(["dogs", "running"])
    expect(results.first.locator(".tokens")).to_have_text(re.compile(r"\d+ tokens"))
    expect(results.first.locator(".shares")).to_contain_text(f"lexical +{found[0]['explain']['lexical']:.2f}")
    expect(page.locator(".weight .name")).to_have_text(list(stocked.http.get("/info").json()["weights"]))

    page.get_by_label("lexical weight").fill("-100")
    expect(results.last.locator(".link")).to_have_text("pets")
    expect(results.last.locator(".move")).to_have_text("▼ 2")
    expect(results.last.locator(".bar .negative[data-signal=lexical]")).to_be_visible()
    assert stocked.search("ana", query, explain=True) == found
    press(page, "Reset")
    expect(results.first.locator(".link")).to_have_text("pets")

    ask(page, "過敏")
    expect(results.first.locator("mark")).to_have_text(["过敏"])


def test_stored_text_is_never_markup(at):
    page = at()
    page.fill("#user-filter", "<img")
    expect(page.locator("#users bdi")).to_have_text([MARKUP])
    page.click("#users .entry")
    ask(page, MARKUP)
    expect(page.locator(".result .text")).to_contain_text(MARKUP)
    page.click(".result .link")
    expect(page.locator(".message .text")).to_have_text(MARKUP)
    expect(page.locator(".message .role")).to_have_text("<i>role</i>")
    press(page, "Erase")
    expect(page.locator("#doomed bdi, #doomed .text")).to_have_text([MARKUP, "<i>role</i>", MARKUP, MARKUP])
    expect(page.locator("body img, body script, .text b, .role i, #doomed i")).to_have_count(0)


def test_the_page_shows_what_was_asked_and_what_was_withheld_and_why(at):
    page = at(user="long", q="secret also <i>zebra</i>")
    expect(page.locator(".asked li")).to_have_text("also asked <i>zebra</i>")
    expect(page.locator(".asked dd")).to_have_text('Asks by itself whatever follows "also".')
    expect(page.locator(".result").first.locator(".shares")).to_contain_text("rewriters.also")
    expect(page.locator(".result", has_text="walrus")).to_have_count(0)
    page.get_by_text("Withheld from the reader: 1 passage").click()
    expect(page.locator(".withheld p")).to_have_text(re.compile(r"^secrets withheld .* in hush: it is <b>secret</b>$"))
    expect(page.locator(".withheld blockquote")).to_have_text(f"A secret: {MARKUP}")
    page.get_by_label("rewriters.also weight").fill("0")
    expect(page.locator(".asked")).to_have_count(0)
    expect(page.locator("#toml")).to_have_text("rewriters.also.weight = 0")
    page.locator(".withheld summary").click()
    page.locator(".withheld .link").click()
    expect(page.locator(".sought .text")).to_contain_text("A secret")


def test_an_item_says_why_its_passages_share_it(at):
    def with_a_reason(route):
        found = route.fetch().json()
        found["items"][0]["together"] = [{"filter": "secrets", "reason": MARKUP}]
        found["items"][1]["together"] = []
        route.fulfill(json=found)

    page = at(user="ana")
    page.route("**/ui/private/search", with_a_reason, times=1)
    ask(page, "dogs")
    expect(page.locator(".result").first.locator(".together")).to_have_text(
        f"secrets put these passages together: {MARKUP}"
    )
    expect(page.locator(".together")).to_have_count(1)


def test_back_forward_a_reload_and_a_copied_link_all_keep_the_place(at, stocked):
    page = at(user="ana")
    page.locator("#users .entry", has_text="sample-chat").click()
    page.click("#extras summary")
    page.fill("[name=options]", "08:15\n11:40")
    page.fill("[name=top_k]", "2")
    ask(page, "ferry & island #1")
    page.get_by_label("lexical weight").fill("7")
    expect(page).to_have_url(re.compile("weight.lexical=7"))
    fields = {"options": ["08:15", "11:40"], "top_k": 2, "weights": {"lexical": 7}}
    found = stocked.search("sample-chat", "ferry & island #1", **fields)

    def is_at_the_search():
        expect(page.locator("#user")).to_have_text("sample-chat")
        expect(page.locator("#query")).to_have_value("ferry & island #1")
        expect(page.locator("[name=options]")).to_have_value("08:15\n11:40")
        expect(page.get_by_label("lexical weight")).to_have_value("7")
        expect(page.locator(".score")).to_have_text([f"{item['score']:.2f}" for item in found])

    is_at_the_search()
    sessions_found(page).first.click()
    expect(page.locator(".sought")).to_be_visible()
    link = page.url
    page.go_back()
    expect(sessions_found(page).first).to_be_visible()
    is_at_the_search()
    page.go_back()
    page.go_back()
    expect(page.locator("#user")).to_have_text("ana")
    expect(page.locator("#query")).to_have_value("")
    expect(page.locator(".result")).to_have_count(0)
    for _ in range(3):
        page.go_forward()
    for arrive in (lambda: None, page.reload, lambda: (page.goto("/health"), page.goto(link))):
        arrive()
        is_at_the_search()
        expect(page.locator("#transcript h2")).to_have_text(found[0]["session_id"])
        expect(page.locator(".sought")).to_be_visible()


def test_enter_chooses_the_one_user_who_matches_in_any_case(at):
    page = at(user="ana")
    enter(page, "#user-filter", "üNAL/a")
    expect(page.locator("#user")).to_have_text("Ünal/Agent")
    expect(page.locator("#query")).to_be_focused()
    ask(page, "build")
    expect(sessions_found(page).first).to_have_text("build")
    enter(page, "#user-filter", "SAMPLE")
    expect(page.locator("#users .entry")).to_have_count(3)
    expect(page.locator("#user-filter:invalid")).to_be_visible()
    expect(page.locator("#user")).to_have_text("Ünal/Agent")


@pytest.mark.parametrize(("word", "size"), [("pangolin", WIDE), ("axolotl", NARROW)])
def test_a_hit_deep_in_a_long_message_is_shown_and_the_rest_can_be_read(at, word, size):
    page = at(size=size, user="Ünal/Agent", q=f"compiled {word}")
    expect(page.locator(".result code mark").first).to_have_css("font-family", re.compile("monospace"))
    page.locator(".result", has_text=word).locator(".link").click()
    mark, text = page.locator(".sought mark", has_text=word), page.locator(".sought .text")
    expect(mark).to_be_in_viewport()
    expect(mark).to_have_css("font-family", re.compile("monospace"))
    while (more := text.get_by_role("button")).count():
        label = more.first.text_content()
        more.first.click()
        expect(text).not_to_contain_text(label)
    assert text.text_content() == LOG


def test_a_message_has_one_number_and_a_session_turns_pages(at):
    page = at(user="long", q="zebra", top_k=1, max_tokens=20)
    # Another session's messages came between, and one of them is blank.
    expect(page.locator(".result .text")).to_have_text("[message 74]\nuser: Filler zebra number 70.")
    sessions_found(page).click()
    expect(page.locator(".sought .text")).to_have_text("Filler zebra number 70.")
    expect(page.locator(".sought .number")).to_have_text("message 74")
    page.locator("#sessions .entry", has_text="82 messages").click()
    expect(page.locator(".message")).to_have_count(50)
    press(page, "Later messages")
    expect(page.locator(".message")).to_have_count(32)
    expect(page.locator(".message .text").last).to_have_text("Filler line number 79.")
    press(page, "Earlier messages")
    expect(page.locator(".message .number").first).to_have_text("message 1")
    press(page, "Erase the session")
    expect(page.locator("#doomed .message")).to_have_count(82)


def test_sessions_are_listed_in_pages_from_the_newest(at):
    page = at(user="many")
    names = page.locator("#sessions bdi")
    expect(names).to_have_text([f"s{number}" for number in range(54, 4, -1)])
    press(page, "Older sessions")
    expect(names).to_have_text(["s4", "s3", "s2", "s1", "s0"])
    expect(page.locator("#sessions .entry").first).to_be_focused()
    press(page, "Newer sessions")
    expect(names).to_have_count(50)


def test_a_search_is_filtered_by_period_speaker_and_session(at):
    page = at(**FERRY)
    page.click("#extras summary")
    page.fill("[name=since]", "2025-05-01")
    enter(page, "[name=before]", "2025-06-01")
    expect(sessions_found(page)).to_have_text(["summer-plans"])
    enter(page, "[name=speaker]", "bram")
    expect(page.locator(".result .text")).to_have_text(re.compile(r"^\[.*\]\nBram: Are you still going.*$"))
    enter(page, "[name=in]", "dinner")
    expect(page.locator("#results")).to_have_text("Nothing was found within the filters above.")
    press(page, "Remove before 2025-06-01")
    expect(sessions_found(page).first).to_have_text("dinner")
    page.locator("#sessions .entry", has_text="after-the-fair").click()
    press(page, "Search only here")
    expect(sessions_found(page).first).to_have_text("after-the-fair")
    expect(page.locator(".chip b")).to_have_text(["after-the-fair", "bram", "2025-05-01"])


def test_an_image_that_ranks_is_in_sight_and_a_stored_one_is_enlarged_to_fit(at):
    page = at(user="ana")
    page.set_input_files("#picture", {"name": "view.png", "mimeType": PICTURE.media_type, "buffer": PICTURE.data})
    ask(page, "dogs")
    expect(page.locator("#picture")).to_be_hidden()
    expect(page.locator(".chip img")).to_be_in_viewport()
    expect(sessions_found(page).first).to_have_text("album")
    expect(page.locator(".picture img")).to_have_attribute("src", data_url(PICTURE))
    page.click(".picture")
    for size in (NARROW, WIDE):
        page.set_viewport_size(size)
        expect(page.locator("#full-size img")).to_be_in_viewport(ratio=1)
    page.get_by_label("Actual size").check()
    expect(page.locator("#full-size img")).to_have_js_property("clientWidth", 1500)
    page.keyboard.press("Escape")
    expect(page.locator(".picture")).to_be_focused()

    page.reload()
    expect(page.locator("#problem")).to_contain_text("An address cannot carry this search's image")
    expect(page.locator(".result")).to_have_count(0)
    page.click(".chip")
    expect(sessions_found(page).first).to_have_text("pets")


def test_a_value_that_cannot_be_used_is_never_passed_over_in_silence(at, stocked):
    page = at(user="ana", q="dogs")
    page.get_by_label("lexical weight").fill("5000")
    expect(page.get_by_label("lexical weight")).to_have_value("1000")
    expect(page.locator("#about")).to_contain_text("so 1000 is used")
    best = stocked.search("ana", "dogs", weights={"lexical": 1000})[0]
    expect(page.locator(".score").first).to_have_text(f"{best['score']:.2f}")

    page.click("#extras summary")
    page.fill("[name=top_k]", "0")
    page.click("#extras summary")
    page.press("#query", "Enter")
    expect(page.locator("#problem")).to_contain_text("Nothing was searched. top_k")
    expect(page.locator("[name=top_k]")).to_be_focused()

    page = at(user="ana", q="dogs", **{"weight.unheard": 1})
    expect(page.locator("#problem")).to_contain_text("weights must be")
    press(page, "Reset")
    expect(sessions_found(page).first).to_have_text("pets")
    expect(page.locator("#problem")).to_be_hidden()


def tab_to(page, target, most):
    for _ in range(most):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"{most} Tabs do not reach {target}")


def test_the_keyboard_reaches_weights_descriptions_and_profile_lines_and_keeps_its_focus(at, stocked):
    page = at(user="many", q="heron")
    described = view(stocked, "setup").json()["descriptions"]
    expect(page.locator(".result")).to_have_count(55)
    expect(page.locator("#query")).to_be_focused()
    tab_to(page, page.get_by_label("lexical slider"), 5)
    expect(page.locator("#about")).to_have_text(f"lexical {described['lexical']}")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".weight [type=range]").nth(1)).to_be_focused()
    tab_to(page, page.locator("#copy"), 2)
    page.keyboard.press("Enter")
    assert page.evaluate("() => navigator.clipboard.readText()").strip() == "signals.lexical.weight = 1.05"
    tab_to(page, page.locator("#toml"), 2)

    page = at(user="many", q="heron")
    expect(page.locator(".result")).to_have_count(55)
    tab_to(page, sessions_found(page).first, 6)
    page.keyboard.press("Enter")
    expect(page.locator(".sought")).to_be_focused()
    page.get_by_role("button", name="Back to the search").press("Enter")
    expect(sessions_found(page).first).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    meanings = page.locator(".result").first.locator("dl")
    expect(meanings).to_be_visible()
    names = meanings.locator("dt").all_text_contents()
    assert "lexical" in names
    expect(meanings.locator("dd")).to_have_text([described[name] for name in names])


def test_a_list_is_one_stop_of_tab_and_arrows_move_in_it(at):
    page = at(user="many")
    sessions = page.locator("#sessions button")
    expect(sessions).to_have_count(51)
    page.focus("#user-filter")
    tab_to(page, sessions.first, 3)
    for key, place in (("ArrowUp", 0), ("ArrowDown", 1), ("End", 50), ("ArrowUp", 49)):
        page.keyboard.press(key)
        expect(sessions.nth(place)).to_be_focused()
    tab_to(page, page.locator("#query"), 1)


def test_on_a_narrow_screen_a_weight_is_seen_with_its_effect_and_going_back_keeps_the_place(at):
    page = at(size=NARROW, user="many", q="heron frog")
    far = sessions_found(page).nth(30)
    far.scroll_into_view_if_needed()
    place = far.bounding_box()
    far.click()
    expect(page.locator(".sought")).to_be_in_viewport()
    page.go_back()
    expect(far).to_be_focused()
    assert far.bounding_box() == place

    sessions_found(page).first.scroll_into_view_if_needed()
    page.click("#scales summary")
    page.get_by_label("lexical weight").fill("-100")
    expect(page.locator(".result").first.locator(".move")).to_be_in_viewport()
    expect(page.get_by_label("lexical weight")).to_be_in_viewport()
    assert page.evaluate("() => document.documentElement.scrollWidth") == NARROW["width"]


def contrasts(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        yield from page.evaluate(CONTRASTS)


def test_every_text_has_the_contrast_of_wcag_aa(at):
    page = at(user="ana", q="dogs unheard", top_k=9, **{"weight.lexical": -100})
    page.click("#extras summary")
    enter(page, "[name=max_tokens]", "0")
    for selector in (".move.up", ".move.down", ".absent", "#problem"):
        expect(page.locator(selector).first).to_be_visible()
    ratios = list(contrasts(page))
    sessions_found(page).last.click()
    press(page, "Erase the session")
    expect(page.locator("#doomed .message")).to_be_visible()
    ratios += contrasts(page)
    assert len(ratios) > 300
    assert [element for ratio, element in ratios if ratio < 4.5] == []


def test_the_demo_listens_on_its_port_and_offers_its_questions(at, demo, port):
    assert demo.url == f"http://127.0.0.1:{port}"
    page = at()
    for user, questions in QUESTIONS.items():
        enter(page, "#user-filter", user)
        expect(page.locator("#questions button")).to_have_text(questions)
        press(page, questions[0])
        expect(page.locator("#tally q")).to_have_text(questions[0])
        expect(page.locator(".result").first.locator("mark").first).to_be_visible()


def test_data_needs_the_key_and_the_page_holds_none(stocked):
    with httpx.Client(base_url=stocked.url) as stranger:
        assert {stranger.post(f"/ui/private/{one.__name__}", json={}).status_code for one in VIEWS} == {401}
        assert "default-src 'none'" in stranger.get("/ui/").headers["Content-Security-Policy"]
        assert not [path for path in stranger.get("/openapi.json").json()["paths"] if path.startswith("/ui")]
    assert view(stocked, "users").headers["Cache-Control"] == "private, no-store"


def test_views_keep_to_their_user_and_refuse_bad_input(stocked):
    digest = PICTURE.digest.hex()
    assert view(stocked, "image", user_id="ana", image=digest).status_code == 200
    assert view(stocked, "image", user_id="long", image=digest).status_code == 404
    assert view(stocked, "image", user_id="ana", image="xyz").status_code == 422
    (row,) = view(stocked, "messages", user_id="ana", session_id="album").json()["rows"]
    text = {"user_id": "ana", "write": row["write"], "position": 0, "part": 0}
    assert view(stocked, "more", **text).json()["runs"][0]["pieces"] == ["A view."]
    assert view(stocked, "more", **text | {"user_id": "long"}).status_code == 404
    for change in ({"part": 1}, {"part": 2}, {"edge": "0"}, {"terms": "view"}, {"write": "00"}):
        assert view(stocked, "more", **text | change).status_code == 422, change
    adds = {row["id"]: row["request_id"]}
    assert view(stocked, "named", user_id="ana", messages=adds | {"\0": "\ud800"}).json()["rows"] == [row]
    assert view(stocked, "named", user_id="long", messages=adds).json()["rows"] == []
    for bad in (None, [row["id"]], {row["id"]: 1}, dict.fromkeys(map(str, range(51)), "r")):
        assert view(stocked, "named", user_id="ana", messages=bad).status_code == 422
    assert view(stocked, "messages", user_id="long", session_id="pets", passage="\0").json()["rows"] == []
    for part in ("\0\ud800%", ".*", "é" * 4096):
        assert view(stocked, "users", part=part).json()["rows"] == []
    assert view(stocked, "sessions", user_id="ana", start=-1).status_code == 422


def test_the_leaderboard_profile_has_no_inspector():
    settings = load_settings(profile="leaderboard", embedder={"use": "none"})
    paths = [route.path for route in create_app(settings, Method(settings), "postgresql:///never-opened").routes]
    assert "/search" in paths
    assert not [path for path in paths if path.startswith("/ui")]
