"""Servers with one fault each, under the name of the check that must notice it."""

import itertools
import json
import time
import uuid
from datetime import UTC, datetime

from tests.bench.minimal import Minimal, Reply, text_of

KEY = "the-right-key"


def server(**methods):
    return type("Broken", (Minimal,), methods)


def refuse(reply):
    raise reply


def health(reply):
    return server(health=lambda self: refuse(reply) if isinstance(reply, Reply) else reply)


def adds(change):
    """Stores `change(body)`, and echoes the ids as sent."""
    return server(store=lambda self, body: Minimal.store(self, change(body)))


def messages(change):
    return adds(lambda body: body | {"messages": change(body["messages"])})


def texts(change):
    return messages(lambda sent: [each | {"content": change(text_of(each["content"]))} for each in sent])


def add_reply(change):
    return server(add=lambda self, body: change(Minimal.add(self, body)))


def results(change):
    return server(search=lambda self, body: {"data": change(Minimal.search(self, body)["data"])})


def items(change):
    return results(lambda data: [item | change(place) for place, item in enumerate(data)])


def refuses(route, when, reply=None):
    def handle(self, body):
        return refuse(reply or Reply(422)) if when(body) else getattr(Minimal, route)(self, body)

    return server(**{route: handle})


def refuses_message(when):
    return refuses("add", lambda body: any(map(when, body["messages"])))


def refuses_once(route, reply):
    def handle(self, body):
        first = sum(path == f"/{route}" for path, _ in self.requests) == 1
        return refuse(reply) if first else getattr(Minimal, route)(self, body)

    return server(**{route: handle})


def shelved_by(key):
    return server(shelf=lambda self, user_id: self.memories[key(user_id)])


def with_image(url):
    def change(data):
        part = {"type": "image_url", "image_url": {"url": url}}
        return [item | {"content": [{"type": "text", "text": item["content"]}, part]} for item in data]

    return results(change)


class Unlocked(Minimal):
    """Looks for the request, works, and only then records it."""

    def add(self, body):
        if body["request_id"] not in self.seen:
            time.sleep(0.15)
            self.seen.add(body["request_id"])
            self.store(body)
        return super().add(body)


class EarlyLoser(Minimal):
    """Records the request first, so that its retry is answered before anything is stored."""

    def add(self, body):
        if self.claim(body):
            time.sleep(0.3)
            self.store(body)
        return super().add(body)


class LostUpdate(Minimal):
    def add(self, body):
        before = list(self.shelf(body["user_id"]))
        time.sleep(0.15)
        self.memories[body["user_id"]] = before
        return super().add(body)


class CachesResults(Minimal):
    def search(self, body):
        return self.memories.setdefault(json.dumps(body), super().search(body))


class LastSessionOnly(Minimal):
    session = None

    def store(self, body):
        if self.session != body["session_id"]:
            self.session = body["session_id"]
            self.shelf(body["user_id"]).clear()
        super().store(body)


class OneCopyForAllUsers(Minimal):
    def store(self, body):
        super().store(body | {"messages": [each for each in body["messages"] if each["content"] not in self.seen]})
        self.seen.update(each["content"] for each in body["messages"])


class StoresBeforeAuthenticating(Minimal):
    def route(self, path, headers, body):
        if path == "/add":
            self.add(body)
        return super().route(path, headers, body)


class Blocked(Minimal):
    """Health waits for whatever Add is running."""

    def store(self, body):
        time.sleep(0.3)

    def health(self):
        with self.lock:
            return {}


class Verbatim(Minimal):
    def store(self, body):
        shelf = self.shelf(body["user_id"])
        for each in body["messages"]:
            shelf.append(({"id": f"m{len(shelf)}", "content": each["content"]}, self.words(text_of(each["content"]))))


class KeepsBlanks(Verbatim):
    def rank(self, body):
        return [item for item, _ in self.shelf(body["user_id"])]


_turns = itertools.count()

FAIL = {
    "health": [health(Reply(401)), health(Reply(307, headers={"Location": "/elsewhere"})), health(Reply(0))],
    "health-privacy": [
        health({"auth": {"accepts": [KEY]}}),
        health({"using": "text-embedding-v4"}),
        health({"database": "postgresql://db.invalid/memory"}),
        health(b"up on 192.0.2.7"),
    ],
    "add": [refuses("add", bool, Reply(status)) for status in (202, 201, 500, 0)],
    "search": [refuses("search", bool, Reply(200, reply)) for reply in ({"results": []}, [1], b"<html>")],
    "read-after-write": [server(store=lambda self, body: None), CachesResults],
    "authentication": [
        server(authenticate=lambda self, path, headers: None),
        server(authenticate=lambda self, path, headers: path == "/add" and Minimal.authenticate(self, path, headers)),
        server(authenticate=lambda self, path, sent: sent["Authorization"] and Minimal.authenticate(self, path, sent)),
        server(authenticate=lambda self, path, headers: KEY in str(headers) or refuse(Reply(403))),
        StoresBeforeAuthenticating,
    ],
    "whole-add": [messages(lambda sent: [each for each in sent if each["role"] == "user"])],
    "sessions": [LastSessionOnly],
    "interleaving": [LostUpdate],
    "idempotency": [
        server(claim=lambda self, body: True),
        server(claim=lambda self, body: Minimal.claim(self, body) or refuse(Reply(409))),
    ],
    "idempotency-race": [Unlocked, EarlyLoser],
    "isolation": [
        *map(shelved_by, (bool, str.lower, lambda user: user[:64], lambda user: user.replace(":", "_"))),
        shelved_by(lambda user: user.rpartition(":")[2]),
        OneCopyForAllUsers,
    ],
    "opaque-ids": [
        refuses("add", lambda body: not body["user_id"].isascii()),
        add_reply(lambda reply: reply | {"session_id": reply["session_id"][:128]}),
    ],
    "top-k": [
        server(search=lambda self, body: {"data": self.rank(body)[: body["top_k"] + 1]}),
        server(search=lambda self, body: {"data": self.rank(body)[: body["top_k"] + (body["top_k"] == 100)]}),
        refuses("search", lambda body: body["top_k"] > 50),
    ],
    "empty-results": [
        results(lambda data: data or None),
        results(lambda data: data or refuse(Reply(404))),
        results(lambda data: data or [{"id": "none", "content": "No memories."}]),
    ],
    "stable-ids": [items(lambda place: {"id": uuid.uuid4().hex}), items(lambda place: {"id": str(place)})],
    "stable-order": [results(lambda data: data[::-1] if next(_turns) % 2 else data)],
    "missing-timestamps": [refuses_message(lambda each: "timestamp" not in each)],
    "options": [
        refuses("search", lambda body: body.get("options", []) is None),
        server(rank=lambda self, body: [] if body.get("options") else Minimal.rank(self, body)),
    ],
    "punctuation": [refuses("search", lambda body: body["query"].count('"') % 2, Reply(500))],
    "chinese": [
        refuses_message(lambda each: not each["content"].isascii()),
        texts(lambda text: text.encode().decode("latin-1")),
        texts(json.dumps),
    ],
    "trajectory": [refuses_message(lambda each: each["content"].startswith("[tool_use"))],
    "part-arrays": [
        refuses_message(lambda each: isinstance(each["content"], list)),
        refuses("search", lambda body: isinstance(body["query"], list)),
        messages(lambda sent: [each | {"content": each["content"][:1]} for each in sent]),
    ],
    "image-formats": [
        refuses("add", lambda body: "image/webp" in str(body)),
        refuses("search", lambda body: not text_of(body["query"]).strip()),
    ],
    "large-images": [refuses("add", bool, Reply(413)), Verbatim],
    "returned-images": [with_image("data:image/png;base64,AAAA"), with_image("data:image/png;base64,not base64")],
    "add-reply": [
        add_reply(lambda reply: reply | {"success": "true"}),
        add_reply(lambda reply: reply | {"session_id": None}),
        add_reply(lambda reply: b""),
    ],
    "search-reply": [
        items(lambda place: {"id": place + 1}),
        items(lambda place: {"score": "0.5"}),
        items(lambda place: {"score": float("nan")}),
        items(lambda place: {"created_at": 1683554160000}),
        results(lambda data: [*data, {"id": "blank", "content": ""}]),
        results(lambda data: [*data, "bare text"]),
        with_image("https://images.invalid/cat.png"),
    ],
    "created-at": [items(lambda place: {"created_at": "8 May 2023"})],
    "score-order": [items(lambda place: {"score": place})],
}

WARN = {
    "health-privacy": [health({"embedding_model": "our-own"})],
    "padded-ids": [add_reply(lambda reply: reply | {"user_id": reply["user_id"].strip()})],
    "best-first": [results(lambda data: data[::-1])],
    "event-time": [texts(lambda text: f"[{datetime.now(UTC):%Y-%m-%d}] {text}")],
    "chinese-search": [server(words=lambda self, text: set(text.split()))],
    "long-messages": [texts(lambda text: text[:4000]), refuses("add", lambda body: len(body["messages"]) > 10)],
    "long-query": [
        refuses("search", lambda body: len(body["query"]) > 100_000),
        # Cut between words: the "i" of a halved "if" would match the fact's "I".
        server(rank=lambda self, body: Minimal.rank(self, body | {"query": body["query"][:8000].rsplit(" ", 1)[0]})),
    ],
    "control-characters": [
        refuses_message(lambda each: "\x00" in each["content"]),
        texts(lambda t: t.encode().decode()),
    ],
    "lenient-validation": [refuses_message(lambda each: each["role"] == "system"), KeepsBlanks],
    "large-trajectory": [refuses("add", lambda body: len(json.dumps(body)) > 2**20, Reply(413))],
    "large-top-k": [refuses("search", lambda body: body["top_k"] > 100)],
    "health-under-load": [Blocked],
    "burst": [refuses("search", bool, Reply(500))],
    "unique-ids": [items(lambda place: {"id": "same"})],
    "retry-after": [
        refuses_once("add", Reply(429, headers=headers))
        for headers in ({}, {"Retry-After": "soon"}, {"Retry-After": 61})
    ],
    "server-errors": [refuses_once("search", Reply(500))],
    "slow-requests": [server(health=lambda self: time.sleep(0.3))],
}
