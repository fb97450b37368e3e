from minutebook_server.config.reference import reference
from minutebook_server.config.settings import Settings
from tests.kit.pages import DOCS


def test_the_settings_reference_is_current():
    is_current = (DOCS / "settings.md").read_text("utf-8") == reference()
    assert is_current, "docs/settings.md is out of date: run `make docs`"


def test_every_setting_is_in_it_with_its_meaning():
    page = reference()
    for name, field in Settings.model_fields.items():
        assert f"`{name}`" in page or f"`[{name}" in page
        assert field.description.split("\n")[0] in page
