"""The least that meets the contract, with none of Minutebook's additions. Tests break it by overriding one method."""

import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_WORD = re.compile(r"[a-z0-9]+|[\u4e00-\u9fff]")


class Reply(Exception):
    """Raise to answer with this instead of a 200. Status 0 hangs up."""

    def __init__(self, status, body=None, headers=None):
        self.status, self.body, self.headers = status, body or {"detail": "refused"}, headers or {}


def text_of(content):
    return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)


class Minimal:
    paths = ("/add", "/search", "/health")

    def __init__(self, key=None):
        self.key = key
        self.lock = threading.RLock()
        self.seen = set()
        self.memories = defaultdict(list)
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.memory = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def route(self, path, headers, body):
        add, search, health = self.paths
        if path == health:
            return self.health()
        if path not in self.paths:
            raise Reply(404)
        self.authenticate(path, headers)
        return {add: self.add, search: self.search}[path](body)

    def authenticate(self, path, headers):
        if self.key and headers.get("Authorization") != f"Bearer {self.key}":
            raise Reply(401)

    def health(self):
        return {"status": "ok"}

    def add(self, body):
        with self.lock:
            if self.claim(body):
                self.store(body)
        return {"success": True} | {name: body[name] for name in ("request_id", "user_id", "session_id")}

    def claim(self, body):
        new = body["request_id"] not in self.seen
        self.seen.add(body["request_id"])
        return new

    def store(self, body):
        shelf = self.shelf(body["user_id"])
        for message in body["messages"]:
            text = text_of(message["content"])
            if text.strip():
                shelf.append(({"id": f"m{len(shelf)}", "content": text}, self.words(text)))

    def shelf(self, user_id):
        return self.memories[user_id]

    def words(self, text):
        return set(_WORD.findall(text.lower()))

    def search(self, body):
        return {"data": self.rank(body)[: body["top_k"]]}

    def rank(self, body):
        asked = self.words(text_of(body["query"]))
        # The share of an item's own words, so that a long message does not match everything.
        scored = [(len(asked & own) / (len(own) + 1), item) for item, own in list(self.shelf(body["user_id"]))]
        return [dict(item) for score, item in sorted(scored, key=lambda pair: -pair[0]) if score]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that gave up is no error here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        memory = self.server.memory
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        memory.requests.append((self.path, body))
        try:
            reply = Reply(200)
            reply.body = memory.route(self.path, self.headers, body)
        except Reply as other:
            reply = other
        except Exception as error:
            reply = Reply(500, {"detail": repr(error)})
        if not reply.status:
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
