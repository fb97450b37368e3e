"""A profile, then variables, then flags; and one line for whatever is wrong."""

import socket
from argparse import Namespace

import pytest

from minutebook_indexing import ConfigurationError
from minutebook_indexing.method import Method
from minutebook_indexing.profile.files import built_in_profiles
from minutebook_server.commands.flags import settings_from
from minutebook_server.config.settings import load_settings
from tests import commands
from tests.servers import minutebook

PROFILE = """# Zoë's
extends = "lexical"
port = 1
workers = 2
input_policy = "strict"

[signals.lexical]
weight = 3
k1 = 1.5
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="mine.toml", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return str(path)

    return save


@pytest.fixture
def export(monkeypatch):
    return lambda **values: [monkeypatch.setenv(f"MINUTEBOOK_{name}", value) for name, value in values.items()]


def complaint(**flags):
    with pytest.raises(ConfigurationError) as raised:
        Method(load_settings(**flags))
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_the_defaults_are_local_and_standard():
    settings = load_settings()
    assert (settings.host, settings.port, settings.input_policy) == ("127.0.0.1", 8000, "standard")
    assert (settings.api_keys, settings.no_auth, settings.database_url) == ((), False, None)


@pytest.mark.parametrize("name", built_in_profiles())
def test_every_built_in_profile_is_valid(name):
    assert load_settings(profile=name).profile == name


def test_the_lexical_profile_has_no_model():
    assert Method(load_settings(profile="lexical")).cards == {}


def test_a_flag_beats_a_variable_which_beats_the_profile(saved, export):
    export(PROFILE=saved(PROFILE), PORT="2", WORKERS="3")
    settings = load_settings(port="4", workers=None)
    assert (settings.port, settings.workers, settings.input_policy) == (4, 3, "strict")
    assert load_settings(profile="default").input_policy == "standard"


def test_a_variable_changes_one_key_of_a_table(saved, export):
    export(SIGNALS__LEXICAL__WEIGHT="7")
    method = Method(load_settings(profile=saved(PROFILE)))
    assert (method.weights["lexical"], method.signals["lexical"].k1) == (7, 1.5)
    assert list(method.weights) == list(Method(load_settings(profile="lexical")).weights)


def test_a_data_dir_flag_beats_a_database_variable(export, tmp_path):
    export(DATABASE_URL="postgresql:///elsewhere")
    assert settings_from(Namespace(data_dir=tmp_path)).database_url is None
    with pytest.raises(ConfigurationError, match="two databases"):
        settings_from(Namespace(data_dir=tmp_path, database_url="postgresql:///other"))


def test_the_client_s_variables_and_empty_ones_change_nothing(export):
    before = load_settings()
    export(URL="http://localhost:1", USER="ana", API_KEY="key", PORT="", API_KEYS="", HOST="\r", WORKERS=" ")
    assert load_settings() == before


def test_variables_from_a_windows_env_file_are_trimmed(export):
    export(PROFILE="lexical\r", INPUT_POLICY=" strict\r", EVIDENCE__USE="raw\r", API_KEYS="a, b,\r")
    settings = load_settings()
    assert (settings.profile, settings.input_policy, settings.evidence.use) == ("lexical", "strict", "raw")
    assert [key.get_secret_value() for key in settings.api_keys] == ["a", "b"]


def test_a_profile_extends_another_beside_it(saved):
    saved(PROFILE, "folder/base.toml")
    settings = load_settings(profile=saved('extends = "base.toml"\nsignals.lexical.weight = 4', "folder/top.toml"))
    assert (settings.port, settings.embedder.use) == (1, "none")
    assert (settings.signals["lexical"].weight, settings.signals["lexical"].model_extra) == (4, {"k1": 1.5})


def test_naming_another_unit_drops_the_old_one_s_keys(saved):
    assert load_settings(profile=saved('embedder.use = "mine:Embedder"')).embedder.model_extra == {}


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-8", "\r"), ("utf-8-sig", " \t\r\n\r\n")]
)
def test_a_profile_is_read_as_editors_save_it(saved, encoding, line_end):
    clean = load_settings(profile=saved(PROFILE))
    assert load_settings(profile=saved(PROFILE.replace("\n", line_end).rstrip(), encoding=encoding)) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_profile_in_another_encoding_is_named_as_such(saved, encoding):
    assert "UTF-8" in complaint(profile=saved(PROFILE, encoding=encoding))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("prot = 1", "prot: there is no such setting"),
        ('_env_file = "other"', "_env_file: there is no such setting"),
        ("port = 70000", "port: "),
        ('input_policy = "lenient"', "'strict', 'standard' or 'tolerant'"),
        ("input_policy = strict", "line 2"),
        ('profile = "lexical"', "extends"),
        ("[evidence]\nmax_token = 1", "evidence.max_token: there is no such setting"),
        ("[signals.lexical]\nwieght = 1", "signals.lexical.wieght: there is no such setting"),
        ("signals.lexical.weight = nan", "signals.lexical.weight: "),
        ("signals.lexical = 2", "signals.lexical: "),
        ("[signals.telepathy]", "signals.telepathy: "),
        ('enrichers.mine.use = "nowhere:Mine"', "cannot import"),
        ('enrichers.mine.use = "builtins:dict"', "Enricher protocol"),
    ],
)
def test_a_wrong_profile_is_one_line_that_names_the_key(saved, text, named):
    assert named in complaint(profile=saved(f'extends = "lexical"\n{text}'))


def test_a_profile_that_cannot_be_found_or_never_ends(saved, tmp_path):
    for name in ("lexicon", str(tmp_path)):
        assert "lexical" in complaint(profile=name)
    assert "circle" in complaint(profile=saved('extends = "mine.toml"'))


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"WORKERS": "hush"}, "workers: "),
        ({"API_KEYS": '["hush"]'}, "commas"),
        ({"API_KEYS": ","}, "at least one key"),
        ({"API_KEYS": "hush", "NO_AUTH": "true"}, "no_auth"),
        ({"SIGNALS": "hush"}, "MINUTEBOOK_SIGNALS__"),
    ],
)
def test_a_wrong_variable_is_named_and_its_value_is_not(export, variables, named):
    export(**variables)
    assert named in complaint()
    assert "hush" not in complaint()


def test_secrets_are_not_shown_with_the_settings():
    assert "hush" not in repr(load_settings(api_keys="hush", database_url="postgresql://ana:hush@localhost/db"))


def test_the_command_says_what_is_wrong_in_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = minutebook("serve", "--port", taken.getsockname()[1], "--data-dir", tmp_path / "data")
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert "in use" in result.stderr and "--port" in result.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "typed", ["signals.dates.weight=2", " signals.dates.weight = 2.0 ", "signals.dates={weight=2}"]
)
def test_set_is_laid_over_the_profile_and_the_variables(monkeypatch, typed):
    monkeypatch.setenv("MINUTEBOOK_SIGNALS__DATES__WEIGHT", "3")
    monkeypatch.setenv("MINUTEBOOK_SIGNALS__STEPS__WEIGHT", "7")
    (info,) = commands.records("info", "--profile=lexical", "--set", typed, "--set=signals.session.use=none")
    assert (info["weights"]["dates"], info["weights"]["steps"], "session" in info["weights"]) == (2, 7, False)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("dense", "KEY=VALUE"),
        ("cutter.max_tokens=", "KEY=VALUE"),
        ("signals.prefixes.prefixes=[Streaming]", "single quotes"),
        ("cutter.max_token=9", "cutter.max_token: there is no such setting"),
        ("test_routes=true", "only a profile"),
    ],
)
def test_a_mistake_in_set_is_named(typed, cause):
    assert cause in commands.refusal("info", "--profile=lexical", "--set", typed)
