"""The examples with which the pages open."""

import json
import re

from tests.docs.pages import DOCS


def block(page, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))[1]


def test_the_readmes_requests_give_the_item_that_it_shows(server, user):
    readme = DOCS.parent / "README.md"
    for path, body in re.findall(r"(?s)localhost:8000(/\w+) -d '(.*?)'", readme.read_text("utf-8")):
        answer = server.post(path, json.loads(body) | {"user_id": user}).json()
    assert [item["content"] for item in answer["data"]] == [block(readme, "text").strip()]


def test_the_methods_example_finds_both_facts(capsys):
    exec(block(DOCS / "method.md", "python"), {})
    assert "lives in Tartu" in capsys.readouterr().out


def test_the_example_of_versions_shows_the_old_one_first(capsys):
    exec(block(DOCS / "withholding.md", "python"), {})
    assert re.search(r"(?s)3 May.*9 June", capsys.readouterr().out)
