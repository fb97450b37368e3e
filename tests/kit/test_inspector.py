"""The inspector, in Chromium, and the routes behind it."""

import os
import re
import shutil
import signal
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings
from minutebook_server.web.app import create_app
from minutebook_server.wire.results import data_url
from tests.pictures import landscape, saved
from tests.servers import COMMAND, Server, message
from tests.units import ON_THE_PATH

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>walrus</b>'
PICTURE = saved(landscape(1))
VIEWS = ("signals", "users", "sessions", "messages", "image", "search")
PROFILE = """
extends = "lexical"
require_key = true
inspector = false
filters.secrets.use = "tests.units:Secrets"
rewriters.also.use = "tests.units:Also"
"""


class Demo(Server):
    """A server that `minutebook demo` started, known by what it printed."""

    def __init__(self, lines):
        ready = next(found for line in lines if (found := re.match(r"Open (\S+)/ui .* key (\S+)", line)))
        self.url, self.key = ready.groups()
        self.http = httpx.Client(base_url=self.url, timeout=120, headers={"X-Api-Key": self.key})


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """It must keep clear of the real server's data, and stop at Ctrl-C."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "keyed.toml").write_text(PROFILE)
    env = (
        os.environ
        | ON_THE_PATH
        | {"MINUTEBOOK_DATA_DIR": str(folder / "real"), "MINUTEBOOK_FROZEN": "of-the-real-server.json"}
    )
    command = [*COMMAND, "demo", "--profile", folder / "keyed.toml"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Demo(process.stdout)
            with server.http:
                yield server
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(60)
    assert process.returncode == 0
    assert not (folder / "real").exists()
    with pytest.raises(httpx.ConnectError):
        httpx.get(server.url)


@pytest.fixture(scope="module")
def stocked(demo):
    for first in (0, 40):
        lines = [f"Filler {'zebra' if line == 70 else 'line'} number {line}." for line in range(first, first + 40)]
        demo.add("long", [" ".join(["A long opening."] * 200), *lines])
        demo.add("long", ["Another session, between the two."], session_id="other")
    demo.add("long", [f"A secret: {MARKUP}"], session_id="hush")
    demo.add(MARKUP, [message(MARKUP, role="<i>role</i>")], session_id=MARKUP)
    picture = [{"type": "text", "text": "A view."}, {"type": "image_url", "image_url": {"url": data_url(PICTURE)}}]
    demo.add("ana", [message(picture)], session_id="album")
    demo.add("ana", [message("🐕 My dogs love running.", timestamp=1683554160000)], session_id="pets")
    demo.add("ana", ["我对花生过敏。"], session_id="food")
    return demo


@pytest.fixture(scope="module")
def tab(stocked):
    """The tests share it, and together show that the page stays on its server, and breaks no script or policy."""
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    expect.set_options(timeout=30_000)
    urls, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        page = browser.new_page(reduced_motion="reduce")
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or errors.append(line.text))
        page.goto(f"{stocked.url}/ui/")
        yield page
        browser.close()
    assert not errors
    assert all(url.startswith((f"{stocked.url}/", "data:")) and stocked.key not in url for url in urls)


@pytest.fixture
def locked(tab):
    tab.evaluate("() => sessionStorage.clear()")
    tab.reload()
    return tab


@pytest.fixture
def page(locked, stocked):
    enter(locked, "#key", f" {stocked.key} ")
    expect(locked.locator("#sessions .entry")).to_have_count(3)
    return locked


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")


def view(server, name, **body):
    return server.post(f"/ui/private/{name}", body)


def test_the_page_asks_for_the_key_and_keeps_it_until_told_to_forget(locked, stocked):
    enter(locked, "#key", "wrong 钥匙")
    expect(locked.locator("#problem")).to_contain_text("does not know that key")
    enter(locked, "#key", stocked.key)
    expect(locked.locator("#users .entry")).to_have_count(6)
    locked.reload()
    locked.get_by_text("Forget the key").click()
    expect(locked.locator("#key")).to_be_visible()
    expect(locked.locator("#users .entry")).to_have_count(0)


def test_a_search_shows_matches_images_and_shares_and_weights_move_it(page, stocked):
    query = "Does the dog run, in May 2023?"
    enter(page, "#query", query)
    found = stocked.search("ana", query, explain=True)
    results = page.locator(".result")
    expect(results.locator(".link")).to_have_text([item["session_id"] for item in found])
    # The date is in the result, but was never indexed as words.
    expect(results.first).to_contain_text("May 2023")
    expect(results.first.locator("mark")).to_have_text(["dogs", "running"])
    expect(results.first.locator(".tokens")).to_have_text(re.compile(r"\d+ tokens"))
    expect(results.first.locator(".shares")).to_contain_text(f"lexical +{found[0]['explain']['lexical']:.2f}")
    results.locator("img").scroll_into_view_if_needed()
    expect(results.locator("img")).to_have_attribute("src", data_url(PICTURE))
    expect(results.locator("img")).to_have_js_property("naturalWidth", 240)
    own = stocked.http.get("/info").json()["weights"]
    expect(page.locator(".weight .name")).to_have_text(list(own))

    page.get_by_label("lexical weight").fill("-100")
    expect(results.last.locator(".link")).to_have_text("pets")
    expect(results.last.locator(".move")).to_have_text("▼ 2")
    expect(results.last.locator(".bar .negative[data-signal=lexical]")).to_be_visible()
    expect(page.locator("#toml")).to_have_text("signals.lexical.weight = -100")
    assert stocked.search("ana", query, explain=True) == found
    page.click("#reset")
    expect(results.first.locator(".link")).to_have_text("pets")

    enter(page, "#query", "過敏")
    expect(results.first.locator("mark")).to_have_text(["过敏"])
    enter(page, "#query", "花生")
    expect(results.first.locator("mark")).to_have_text(["花生"])


def test_stored_text_is_never_markup(page):
    page.fill("#user-filter", "<img")
    expect(page.locator("#users bdi")).to_have_text([MARKUP])
    page.click("#users .entry")
    enter(page, "#query", MARKUP)
    expect(page.locator(".result .text")).to_contain_text(MARKUP)
    page.click(".result .link")
    expect(page.locator(".message .text")).to_have_text(MARKUP)
    expect(page.locator(".message .role")).to_have_text("<i>role</i>")
    expect(page.locator("body img, body script, .text b, .role i")).to_have_count(0)


def test_a_result_opens_at_its_message_and_a_session_turns_pages(page):
    page.locator("#users .entry", has_text="long").click()
    enter(page, "#query", "zebra")
    page.locator(".result .link").first.click()
    expect(page.locator(".sought .text")).to_have_text("Filler zebra number 70.")
    page.locator("#sessions .entry", has_text="82 messages").click()
    expect(page.locator(".message")).to_have_count(50)
    page.get_by_text("Later messages").click()
    expect(page.locator(".message")).to_have_count(32)
    expect(page.locator(".message .text").last).to_have_text("Filler line number 79.")


def test_the_page_shows_what_was_asked_and_what_was_withheld_and_why(page):
    page.locator("#users .entry", has_text="long").click()
    enter(page, "#query", "secret also <i>zebra</i>")
    expect(page.locator(".asked")).to_have_text("also asked <i>zebra</i>")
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


def test_data_needs_the_key_and_the_page_holds_none(stocked):
    with httpx.Client(base_url=stocked.url) as stranger:
        assert {stranger.post(f"/ui/private/{name}", json={}).status_code for name in VIEWS} == {401}
        assert "default-src 'none'" in stranger.get("/ui").headers["Content-Security-Policy"]
        assert not [path for path in stranger.get("/openapi.json").json()["paths"] if path.startswith("/ui")]
    assert view(stocked, "users").headers["Cache-Control"] == "private, no-store"


def test_views_keep_to_their_user_and_refuse_bad_input(stocked):
    digest = PICTURE.digest.hex()
    assert view(stocked, "image", user_id="ana", image=digest).status_code == 200
    assert view(stocked, "image", user_id="long", image=digest).status_code == 404
    assert view(stocked, "messages", user_id="long", session_id="pets", passage="\0").json()["rows"] == []
    assert view(stocked, "users", part="\0\ud800%").json()["rows"] == []
    assert view(stocked, "image", user_id="ana", image="xyz").status_code == 422
    assert view(stocked, "sessions", user_id="ana", start=-1).status_code == 422


def test_the_leaderboard_profile_has_no_inspector():
    settings = load_settings(profile="leaderboard", embedder={"use": "none"})
    paths = [route.path for route in create_app(settings, Method(settings), "postgresql:///never-opened").routes]
    assert "/search" in paths
    assert not [path for path in paths if path.startswith("/ui")]


def test_the_demo_holds_its_sample(demo):
    users = view(demo, "users", part="sample").json()["rows"]
    assert [user["user_id"] for user in users] == ["sample-chat", "sample-chinese", "sample-coding-agent"]
    found = view(demo, "search", user_id="sample-chat", query="ferry").json()
    assert any("image" in part for item in found["items"] for part in item["parts"])
