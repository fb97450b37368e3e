"""Edits and commands, from real hook processes and from imports, into a real server."""

import json
import time

import pytest

from minutebook_client import Client
from minutebook_client.capture.claude_code import read_transcript
from minutebook_client.capture.turns import masked
from minutebook_hooks.detectors import detectors
from tests.client.claude import Machine, stored
from tests.servers import eventually

DETECTORS = detectors()
GITHUB_KEY = "ghp_" + "a1B2c3D4e5F6" * 3
DONE = "user: [tool_result] Done"


def ran(command):
    return [f"assistant: [tool_use Bash] {json.dumps({'command': command})}", DONE]


@pytest.fixture(scope="module")
def strict(start_module_server):
    return start_module_server(env={"MINUTEBOOK_INPUT_POLICY": "strict"})


@pytest.fixture
def client(strict):
    with Client(strict.url) as client:
        yield client


@pytest.fixture
def machine(strict, tmp_path, user):
    with Machine(tmp_path, strict.url, USER=user) as machine:
        yield machine


@pytest.fixture
def session(tmp_path, nowhere):
    return Machine(tmp_path, nowhere).session()


def kept(session):
    turns = masked(read_transcript(session.path, work=True).turns, DETECTORS)
    return [text for turn in turns for text in (turn.text, turn.result) if text]


def test_the_hooks_keep_how_a_task_was_done(machine, client, user):
    assert "Edits and commands are stored too" in machine.capture("on")
    session = machine.session()
    assert session.hook("SessionStart", source="startup") == {}
    session.user("Fix the total.")
    path = str(machine.project / "shop/cart.py")
    session.result(session.call("Read", file_path=path), "merely read")
    session.result(session.call("Edit", file_path=path, old_string="a", new_string="b"), "No match", is_error=True)
    session.result(session.call("Write", isSidechain=True, file_path=path, content="c"), isSidechain=True)
    session.run("rm -r shop", "The user doesn't want to proceed with this tool use.", is_error=True)
    edit = session.call("Edit", file_path=path, old_string='f("é")\n', new_string="g()", replace_all=False)
    check = session.call("Bash", command="pytest -q")
    session.result(check, "Exit code 1\n" + "noise\n" * 500 + "\x1b[31m1 failed\x00\x1b[0m", is_error=True)
    session.result(edit, "The file has been updated: merely read")
    session.run("cat shop/cart.py", "merely read")
    late = session.call("Bash", command="sleep 999")
    session.stop()
    expected = [
        "user: Fix the total.",
        r'assistant: [tool_use Edit] {"file_path": "shop/cart.py", "old_string": "f(\"é\")\n", "new_string": "g()"}',
        DONE,
        ran("pytest -q")[0],
        "user: [tool_result] Exit code 1\n" + "noise\n" * 11 + "1 failed",
        *ran("cat shop/cart.py"),
    ]
    eventually(lambda: stored(client, user) == expected)

    session.result(late, "Command timed out", is_error=True)
    session.write(session.lines[-2])  # as a compaction may
    machine.capture("send")
    expected += [ran("sleep 999")[0], "user: [tool_result] Error"]
    assert stored(client, user) == expected

    session.fork(), session.fork(new_ids=True)
    machine.capture("import-claude-code", "--work")
    assert stored(client, user) == expected


def test_who_had_capture_on_is_told_and_must_turn_it_on_again(machine, client, user):
    machine.capture("on")
    (machine.state / "work").unlink()  # as release 0.3 left it
    session = machine.session()
    assert "turn capture on again" in session.hook("SessionStart", source="startup")["systemMessage"]
    assert session.hook("SessionStart", source="compact") == {}
    assert "turn capture on again" in machine.capture("status")
    session.user("Before.")
    session.run("ls before")
    machine.capture("send")
    machine.capture("on")
    session.run("ls after")
    machine.capture("send")
    assert "are not stored" in machine.capture("on", "--no-work")
    session.run("ls declined")
    session.user("After.")
    machine.capture("send")
    assert stored(client, user) == ["user: Before.", *ran("ls after"), "user: After."]


def test_work_that_touches_a_pause_stays_out(machine, client, user):
    machine.capture("on")
    session = machine.session()
    session.hook("SessionStart", source="startup")
    session.user("Go.")
    early = session.call("Bash", command="make")
    time.sleep(0.01)
    machine.capture("off")
    session.result(early, "Printed while off")
    late = session.call("Bash", command="ls typed-while-off")
    machine.capture("on")
    time.sleep(0.01)
    session.result(late)
    session.run("ls")
    session.stop()
    session.fork()
    machine.capture("send")
    assert "Left out 2 message(s)" in machine.capture("import-claude-code", "--work")
    assert stored(client, user) == ["user: Go.", *ran("ls")]


def test_an_import_adds_work_to_what_is_stored_under_the_old_ids_but_not_to_what_was_erased(minutebook, tmp_path):
    client, user = minutebook.client, minutebook.user_id
    machine = Machine(tmp_path, minutebook.url, API_KEY=minutebook.api_key, USER=user)
    session, erased = machine.session(), machine.session()
    session.user("Log in.")
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "mysql -pTr0ub4dor"}}
    session.assistant([{"type": "text", "text": "I will."}, call])
    session.result("toolu_1")
    session.assistant("Tr0ub4dor works.")
    erased.user("Write to my doctor.")
    erased.run("mail doctor")
    machine.capture("import-claude-code")
    before = {it.body["request_id"]: it.body for it in minutebook.requests("add")}
    assert {f"claude-code/{session.lines[place]['uuid']}" for place in (0, 1, 3)} < before.keys()
    client.erase(user, session_id=erased.id)

    for _ in range(2):
        assert "Left out 1 edit(s) and command(s)" in machine.capture("import-claude-code", "--work")
        said = ["user: Log in.", "assistant: I will.", "assistant: Tr0ub4dor works."]
        assert stored(client, user) == [*said, *ran("mysql -p[masked]")]
    # A tolerant server would store a known id again if its body had changed.
    assert all(it.body == before.get(it.body["request_id"], it.body) for it in minutebook.requests("add"))


def test_work_is_imported_into_a_server_that_cannot_erase(plain, tmp_path):
    machine = Machine(tmp_path, plain.url, USER="ana")
    session = machine.session()
    session.user("Go.")
    session.run("ls")
    machine.capture("import-claude-code", "--work")
    assert plain.texts["ana"] == ["Go.", '[tool_use Bash] {"command": "ls"}', "[tool_result] Done"]


def test_long_values_are_masked_and_shortened_and_stay_json(session):
    long = f'token = "{GITHUB_KEY}"\n' + 'print("é")\n' * 9000 + "<private>Dr Okonkwo</private> end"
    session.result(session.call("Write", file_path="a.py", content=long))
    session.result(session.call("NotebookEdit", notebook_path="a.ipynb", new_source=long))
    session.result(session.call("MultiEdit", file_path="a.py", edits=[{"old_string": "a", "new_string": long}] * 50))
    write, notebook, multi = (json.loads(call.split("] ", 1)[1]) for call in kept(session)[::2])
    for value in (write["content"], notebook["new_source"], multi["edits"][9]["new_string"]):
        assert value.startswith('token = "[masked]"\nprint("é")')
        assert value.endswith("[private] end")
    assert max(map(len, kept(session))) < 5000


@pytest.mark.parametrize(
    "path",
    [".env", "api/.env.local", "prod.env", "/root/.aws/config", "tls.key", "k8s/db-secret.yaml", "C:\\app\\.ENV"],
)
def test_nothing_is_kept_of_a_file_of_secrets(session, path):
    session.result(session.call("Write", file_path=path, content="opensesame"))
    for command in ("cat >{} <<EOF\nopensesame\nEOF", "echo opensesame | tee -a '{}'", "pytest --envfile={}"):
        session.run(command.format(path), "opensesame")
    session.result(session.call("Edit", file_path="app/secrets.py", old_string="os.environ", new_string="env"))
    assert [text[:15] for text in kept(session)] == ["[tool_use Edit]", "[tool_result] D"]


def test_what_stood_in_a_file_of_secrets_is_hidden_in_later_work(session):
    session.result(session.call("Read", file_path=".env"), "     1→DB=first-1\n     2→MAIL='second-2'")
    session.run("echo X=third-3 >> .env")
    session.run("cat api.key", "fourth-4\n")
    session.run("pytest first-1 second-2", "assert third-3 == fourth-4")
    call, result = kept(session)
    assert call.endswith('"pytest [masked] [masked]"}')
    assert result.endswith("assert [masked] == [masked]")


@pytest.mark.parametrize(
    "command",
    [
        "mysql -u root -popensesame shop",
        "sshpass -p 'opensesame now' ssh host",
        "docker login -u ana -p opensesame",
        "redis-cli -a opensesame ping",
        "echo opensesame | sudo -S ls",
        'export STRIPE_KEY="opensesame"',
        "PGPASSWORD=opensesame psql",
        "deploy --password=opensesame",
        "curl -u ana:opensesame localhost",
        "mysql -u root \\\n  -popensesame shop",
        "mysql -e 'select 1; select 2' \\\r\n  -popensesame",
        "docker login -u me \\\n  -p \\\n  opensesame",
        "deploy --password \\\n  opensesame",
        "curl localhost \\\n  -u ana:opensesame",
        "PGPASSWORD=\\\nopensesame psql",
        "SECRET_KEY_BASE=opensesame rails s",
        "heroku config:set STRIPE_KEY_LIVE=opensesame",
        "db_password_2=opensesame ./run",
        "echo 'secretKeyBase: opensesame1' > app.yml",
        "aws configure set aws_secret_access_key opensesame",
        "npm config set //host/:_authToken opensesame",
        "vault put --secret-string opensesame",
        "./configure-app api_token opensesame1",
        "psql -c \"ALTER USER a WITH PASSWORD 'opensesame'\"",
        "mysql -e \"CREATE USER a IDENTIFIED BY 'opensesame'\"",
        "sqlcmd -U sa -P opensesame",
        "zip -r -P opensesame a.zip a",
        "curl -H 'Cookie: theme=dark; session=opensesame' localhost",
        "curl -H 'cookie: session=\"opensesame\"' localhost",
        "curl -b session=opensesame localhost",
        "git commit -m '<private>opensesame</private>'",
    ],
)
def test_a_secret_in_a_command_is_masked(session, command):
    session.run(command)
    call, _ = kept(session)
    assert "opensesame" not in call


def test_a_continued_line_is_masked_in_a_file_but_not_in_what_is_said(session):
    script = "mysql -u root \\\n  -pZq7xv9plum shop\ndeploy --password \\\n  Zq7xv9pear"
    session.result(session.call("Write", file_path="a.sh", content=script))
    session.user(script)
    call, _, said = kept(session)
    assert json.dumps("mysql -u root \\\n  -p[masked] shop\ndeploy --password \\\n  [masked]") in call
    assert said == script


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat .env", "DATABASE_URL=postgres://app:Zq7xv9plum@host/db"),
        ("cat .env", "DATABASE_URL=postgres://app:Zq7xv9%70lum@host/db"),
        ("cat .env", "DSN='Server=db;Code=Zq7xv9plum;'"),
        ("cat .env", '{"db":"Zq7xv9plum"}'),
        ("cat .env", '{"db": ["a", "Zq7xv9plum"]}'),
        ("cat .pgpass", "host:5432:db:app:Zq7xv9plum"),
        ("cat .netrc", "machine host login app password Zq7xv9plum"),
        ("cat secrets.xml", "<db>Zq7xv9plum</db>"),
        ("jq .key data.json", '"Zq7xv9plum"'),
        ("sqlcmd -P 'Zq7xv9plum'", ""),
        ("env | grep SECRET", "SECRET_DB=Zq7xv9plum"),
    ],
)
def test_a_secret_is_learnt_from_within_a_value(session, command, output):
    session.run(command, output)
    session.run("./connect Zq7xv9plum")
    assert kept(session)[-2].endswith('"./connect [masked]"}')


def test_an_ordinary_value_is_hidden_only_under_the_name_of_a_secret(session):
    session.run("cat .env", "APP_DIR=src/app\nPY=python3\nHOST=localhost:3000\nDB=hunter2\nPASS=open/sesame")
    session.run("python3 src/app/main.py localhost:3000 hunter2 open/sesame")
    assert kept(session)[0].endswith('"python3 src/app/main.py localhost:3000 [masked] [masked]"}')


@pytest.mark.parametrize(
    "command",
    [
        "jq .key data.json",
        "jq -r '.a | .key' data2.json",
        "grep -rn process.env src",
        "pytest -k credentials",
        "python -m pytest -q tests -k 'secrets and not slow'",
        "git commit -m 'Fix secret rotation'",
        "grep -n api_key src/v2/app.py",
        "run sort_keys=True max_tokens=100 '{max_tokens: 4096}, user_key = %(key)s'",
        "mysql shop; mkdir -p src/app",
        "GIT_AUTHOR_NAME=ana TOKEN_FILE=a.txt make",
        "python -c 'for api_key in sorted(keys, key=len): token = tokens.pop()'",
    ],
)
def test_a_command_that_only_speaks_of_secrets_is_kept_whole(session, command):
    session.run(command)
    assert kept(session)[0] == ran(command)[0].removeprefix("assistant: ")


@pytest.mark.parametrize(
    "command",
    ["cat .key", "jq .key secrets.json", "grep -f .env a", "grep -eA .env", "ls -a | grep .env | xargs cat"],
)
def test_a_file_of_secrets_is_not_taken_for_a_pattern(session, command):
    session.run(command)
    assert not kept(session)


@pytest.mark.parametrize(
    ("command", "output"),
    [("pytest", "<system-reminder>" * 20_000), ("pytest", "<" + " " * 50_000 + "a"), ('pytest "' + '\\"' * 30_000, "")],
    ids=["reminder", "tag", "quote"],
)
def test_what_is_never_closed_takes_little_time(session, command, output):
    session.run(command, output)
    start = time.process_time()
    assert "system-reminder" not in kept(session)[1]
    assert time.process_time() - start < 2


def test_private_text_stays_out_of_the_work(session):
    session.user("<private>Write to Dr Okonkwo</private>")
    session.run("mail doctor")
    session.user("Now test <private>Okonkwo Ltd</private>.")
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "abcd\n" * 900 + "-----END RSA PRIVATE KEY-----"
    session.run("pytest -k 'Okonkwo Ltd'", toolUseResult={"stdout": key, "stderr": "Okonkwo Ltd \x1b[1mfailed"})
    assert kept(session)[1:] == [
        """[tool_use Bash] {"command": "pytest -k '[private]'"}""",
        "[tool_result] Done\n[masked]\n[private] failed",
    ]


@pytest.mark.parametrize(
    ("command", "is_check"),
    [
        ("cd api && CI=1 .venv/bin/python -m pytest -k 'a; b' 2>&1 | grep -E 'OK|FAIL' | tail -n 5", True),
        ("npm run build && uv run mypy", True),
        ("python3 tests/runtests.py forms", True),
        ("make -j4", True),
        ("cargo test", True),
        ("cat test_cart.py", False),
        ("grep pytest notes.txt", False),
        ("pytest; cat notes.txt", False),
        ("pytest | tail -5 notes.txt", False),
        ("pytest $(cat notes.txt)", False),
        ("make print-config", False),
        ("python dump.py test", False),
        ("cd api", False),
    ],
)
def test_only_tests_and_builds_keep_their_closing_lines(session, command, is_check):
    session.run(command, "closing")
    assert kept(session)[1] == "[tool_result] Done" + "\nclosing" * is_check
