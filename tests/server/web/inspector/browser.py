"""Chromium on the inspector, and the steps that a person takes there."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

WIDE, NARROW = {"width": 1280, "height": 720}, {"width": 420, "height": 760}


@contextmanager
def tab_on(url, keys):
    """Tests share it, and together show that the page keeps to its server, breaks no script, and puts no key in a URL.

    Give it no wider scope than a module: while it is open, its thread can run no other event loop.
    """
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    expect.set_options(timeout=30_000)
    urls, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        context = browser.new_context(base_url=url, reduced_motion="reduce", permissions=["clipboard-read"])
        page = context.new_page()
        page.on("request", lambda request: urls.append(request.url))
        page.on("framenavigated", lambda frame: urls.append(frame.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or errors.append(line.text))
        yield page
        browser.close()
    assert not errors, errors
    assert all(seen.startswith((f"{url}/", "data:")) and not any(key in seen for key in keys) for seen in urls)


def visit(page, key, size=WIDE, **place):
    """Follow a link from another page, in a tab that has been given `key` and holds nothing else."""
    page.goto("/ui/layout.css")
    page.evaluate("key => key ? sessionStorage.setItem('minutebook-key', key) : sessionStorage.clear()", key)
    page.set_viewport_size(size)
    page.goto(f"/ui#{urlencode(place)}")
    expect(page.locator("#query" if key else "#key")).to_be_visible()
    return page


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")


def ask(page, question):
    enter(page, "#query", question)
    expect(page.locator("#tally q")).to_have_text(question)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sessions_found(page):
    return page.locator(".result .link")
