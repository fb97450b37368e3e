"""The floor to beat: rank-bm25 with its defaults, one message a result, in this process."""

from datetime import timedelta

import numpy as np
from rank_bm25 import BM25Okapi

from minutebook_bench.words import Shown, words
from minutebook_common.contract import EPOCH, Json, text_of


class Baseline:
    """Takes and returns the bodies of the contract. One user's calls come from one thread."""

    def __init__(self) -> None:
        self._messages: dict[str, list[Json]] = {}
        self._indexes: dict[str, BM25Okapi] = {}

    def post(self, route: str, body: Json) -> Json:
        return self.add(body) if route == "add" else self.search(body)

    def add(self, body: Json) -> Json:
        worded = [message for message in body["messages"] if _terms(message["content"])]
        self._messages.setdefault(body["user_id"], []).extend(worded)
        self._indexes.pop(body["user_id"], None)  # rank-bm25 cannot be added to
        return {"success": True}

    def search(self, body: Json) -> Json:
        user = body["user_id"]
        messages = self._messages.get(user)
        if not messages:
            return {"data": []}
        if user not in self._indexes:
            self._indexes[user] = BM25Okapi([_terms(message["content"]) for message in messages])
        scores = self._indexes[user].get_scores(_terms(body["query"]))
        best = np.argsort(-scores, kind="stable")[: body["top_k"]]
        return {"data": [{"id": str(index), "content": _dated(messages[index])} for index in best]}

    def delete(self, user_id: str) -> bool:
        self._messages.pop(user_id, None)
        self._indexes.pop(user_id, None)
        return True

    def give_up(self) -> None:
        """There are no retries to end."""


def _terms(content: Shown) -> list[str]:
    return words(text_of(content).lower())


def _dated(message: Json) -> str:
    """A reader needs the date, so the baseline pays for it as a server does."""
    text = text_of(message["content"])
    if "timestamp" not in message:
        return text
    return f"[{(EPOCH + timedelta(milliseconds=message['timestamp'])).date()}] {text}"
