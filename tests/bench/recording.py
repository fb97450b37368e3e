"""A small Add/Search server that records what it is sent, and the data and command line to measure it with."""

import argparse
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from minutebook_bench.baseline import Baseline

FACTS = {
    "What is Ana's greyhound called?": ("Ana: My greyhound is called Biscuit and sleeps all day.", "Biscuit"),
    "Where is the spare key?": ("Ana: The spare key is under the blue flowerpot by the shed.", "Under a flowerpot"),
    "Which locker did the gym give Ana?": ("Ana: At last the gym gave me a locker, number 214.", "214"),
}


def history():
    """One user. Each fact is a session with small talk, and the first question has a category of its own."""
    sessions, questions = [], []
    for number, (query, (fact, answer)) in enumerate(FACTS.items()):
        talk = [{"role": "user", "content": f"Ben: Nothing much happened on day {number}{n}."} for n in range(3)]
        told = {"key": f"fact{number}", "role": "user", "content": fact, "timestamp": 1683554160000}
        sessions.append({"messages": [*talk, told]})
        category = "things" if number else "pets"
        questions.append({"query": query, "evidence": [[f"fact{number}"]], "answer": answer, "category": category})
    return {"sessions": sessions, "questions": questions}


def write_jsonl(path, *users):
    path.write_text("".join(json.dumps(user) + "\n" for user in users))
    return path


def run_command(command, *flags):
    parser = argparse.ArgumentParser()
    command.arguments(parser)
    return command.run(parser.parse_args(map(str, flags)))


class RecordingServer:
    """Ranks as the baseline does. `routes` maps a path to a function from a body to a reply or an error status."""

    def __init__(self):
        self.memory = Baseline()
        self.requests = []
        self.routes = {
            "/health": lambda body: {},
            "/add": self.memory.add,
            "/search": self.memory.search,
            "/delete": lambda body: {"deleted": self.memory.delete(body["user_id"])},
        }
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def bodies(self, path):
        return [body for asked, body in self.requests if asked == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.owner.requests.append((self.path, body))
        reply = self.server.owner.routes.get(self.path, lambda body: 404)(body)
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
