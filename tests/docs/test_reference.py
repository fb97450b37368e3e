import re

import minutebook_indexing
from minutebook_indexing import reference as units
from minutebook_server.config.reference import reference
from minutebook_server.config.settings import Settings
from tests.docs.pages import DOCS


def test_the_settings_reference_is_current():
    is_current = (DOCS / "settings.md").read_text("utf-8") == reference()
    assert is_current, "docs/settings.md is out of date: run `make docs`"


def test_every_setting_is_in_it_with_its_meaning():
    page = reference()
    for name, field in Settings.model_fields.items():
        assert f"`{name}`" in page or f"`[{name}" in page
        assert field.description.split("\n")[0] in page


def test_the_reference_for_units_is_current():
    is_current = (DOCS / "reference.md").read_text("utf-8") == units.reference()
    assert is_current, "docs/reference.md is out of date: run `make docs`"


def test_it_has_every_public_name_and_says_what_each_member_of_a_search_means(memory):
    page = units.reference()
    assert all(re.search(rf"^(### |\| `){name}\b", page, re.MULTILINE) for name in minutebook_indexing.__all__)
    given = {"Memory": minutebook_indexing.Memory, "Columns": memory.columns, "Query": memory.query("a query")}
    for name, value in given.items():
        section = page.split(f"### {name}\n")[1].split("\n### ")[0]
        for member in (member for member in dir(value) if not member.startswith("_")):
            assert re.search(rf"^\| `{member}\b.*` \| \w", section, re.MULTILINE), f"{name}.{member}"


def test_every_link_between_pages_leads_to_a_heading():
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md"), DOCS.parent / "client" / "README.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
