import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from minutebook_client import testing
from tests.servers import Server


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))  # whoever runs the tests may have capture on
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    for name in list(os.environ):
        if name.startswith("MINUTEBOOK_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def minutebook_server(new_database, tmp_path_factory):
    """In the place of the plugin's own, which takes seconds to start. test_pytest_plugin.py starts that one."""
    flags, key = ["--database-url", new_database()], "a-key-for-the-client-tests"
    with Server(
        tmp_path_factory.mktemp("server"), *flags, env={"MINUTEBOOK_API_KEYS": key}, profile="testing"
    ) as server:
        yield testing.Server(server.url, key)


class PlainServer(ThreadingHTTPServer):
    """Somebody else's server: the bare contract, no /info, and a 422 for any field that it does not know."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), PlainHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []
        """Scripted (status, body, headers), played before it answers for itself."""
        self.requests = []
        self.texts = {}

    def answer(self, path, body):
        if self.replies:
            return self.replies.pop(0)
        if path == "/add":
            self.texts.setdefault(body["user_id"], []).extend(message["content"] for message in body["messages"])
            return 200, {"success": True} | {name: body[name] for name in ("request_id", "user_id", "session_id")}, {}
        if path == "/search":
            if body.keys() - {"query", "options", "user_id", "top_k"}:
                return 422, {"detail": "unknown field"}, {}
            texts = self.texts.get(body["user_id"], [])[: body["top_k"]]
            return 200, {"data": [{"id": str(number), "content": text} for number, text in enumerate(texts)]}, {}
        return (200, {}, {}) if path == "/health" else (404, {"detail": "Not Found"}, {})


class PlainHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append(self)
        status, reply, headers = self.server.answer(self.path, self.body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def plain():
    with PlainServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def nowhere():
    """The URL of a port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
