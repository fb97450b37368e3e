"""Which user id a project gets, with real repositories."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from minutebook_hooks import state
from minutebook_hooks.projects import user_of

SHOP, BLOG = "https://example.com/ana/shop.git", "https://example.com/ben/blog.git"


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "workspace"


def git(root, *words):
    subprocess.run(["git", "-C", root, *words], check=True, capture_output=True)


def cloned(root, origin, second=1):
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    git(root, "init")
    git(root, "remote", "add", "origin", origin)
    os.utime(root / ".git/description", (second, second))
    return root


def earlier_id(root):
    return f"{Path.home().name}/workspace-{hashlib.sha256(bytes(root)).hexdigest()[:8]}"


def call_a_tool(root):
    folder = state.transcripts() / re.sub(r"\W|_", "-", str(root / "src"))
    folder.mkdir(parents=True)
    call = {"type": "tool_use", "name": "mcp__plugin_minutebook_minutebook__add_memory", "input": {}}
    (folder / "session.jsonl").write_text(json.dumps({"message": {"content": [call]}}, separators=(",", ":")))


def test_a_user_that_is_set_names_the_memory_as_it_always_has(monkeypatch, tmp_path):
    monkeypatch.setenv("MINUTEBOOK_USER", "ana")
    assert user_of(tmp_path) == "ana"
    monkeypatch.setenv("MINUTEBOOK_USER", "team/{project}")
    assert user_of(tmp_path / "shop").startswith("team/shop-")


def test_containers_share_a_memory_only_for_the_same_repository(root):
    def in_a_new_container(origin):
        shutil.rmtree(state.folder(), ignore_errors=True)
        return user_of(cloned(root, origin))

    shop = in_a_new_container(SHOP)
    assert in_a_new_container(BLOG) not in (shop, earlier_id(root))
    for origin in (
        "git@example.com:Ana/shop",
        "ssh://git@example.com/ana/shop/",
        "https://a:p4ss@example.com/ana/shop",
    ):
        assert in_a_new_container(origin) == shop
    assert "p4ss" not in "".join(path.read_text() for path in state.folder().glob("projects/*"))

    # They may also share their home folder.
    assert user_of(cloned(root, BLOG, second=2)) != shop
    assert user_of(cloned(root, SHOP, second=3)) == shop


def test_a_project_keeps_its_id_whatever_becomes_of_its_origin(root):
    root.mkdir()
    assert user_of(root) == earlier_id(root)
    assert user_of(cloned(root, SHOP)) == earlier_id(root)

    shutil.rmtree(state.folder())
    shop = user_of(root)
    git(root, "remote", "set-url", "origin", "https://example.com/ana/renamed")
    assert user_of(root) == shop
    shutil.rmtree(root)
    assert user_of(root) == shop


@pytest.mark.parametrize("use", ["capture", "tools"])
def test_a_project_that_the_last_release_used_keeps_its_id(root, use):
    if use == "capture":
        (state.folder() / "spool" / state.digest("", earlier_id(root))).mkdir(parents=True)
    else:
        call_a_tool(root)
    assert user_of(cloned(root, SHOP)) == user_of(root) == earlier_id(root)
    assert user_of(cloned(root, BLOG, second=2)) != earlier_id(root)


def test_a_rebuilt_container_that_kept_its_transcripts_keeps_its_id(root):
    state.transcripts().mkdir(parents=True)
    shop = user_of(cloned(root, SHOP))
    call_a_tool(root)
    shutil.rmtree(state.folder())
    assert user_of(root) == shop
