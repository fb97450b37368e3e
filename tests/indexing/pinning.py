"""The results of a small history, which tests/indexing/pinned.json ties to METHOD_VERSION.

After a change of results, raise that version, say so in CHANGELOG.md, and run:  python -m tests.indexing.pinning

A local model's vectors differ between processors. So `lexical` is pinned whole, and the default's signals and weights
on the stand-in's vectors, which are counts of words. The default's own model is pinned by its revision.
"""

import json
import os
import sys
from pathlib import Path
from unittest import mock

from minutebook_indexing import InMemory
from minutebook_indexing.method import METHOD_VERSION
from minutebook_indexing.profile.files import built_in_profiles, read_profile
from tests.history import message
from tests.standin import StandIn

FILE = Path(__file__).with_name("pinned.json")
MONDAY, DAY = 1683554160000, 86_400_000
CHATS = [
    ["Ana: I adopted a beagle named Miso yesterday.", "Ben: How old is he?", "Ana: Two.", "Ben: Mine is a tabby cat."],
    ["I never eat shellfish.", ("Then try the mushroom risotto at Luigi's.", "assistant"), "My car is a red Corolla."],
    ["Ana: I sold the Corolla last week.", "Ben: I play the oboe on Fridays.", "Ana: I took my iron tablet."],
    ["李明：我上周三在图书馆借了一本书。", "Ana: I took my iron tablet.", "The router is at 10.0.0.1, on v3.12.1."],
    ["My dentist is Dr Okafor.", "My door code is 4417.", "My sister is Wren.", "Wren works at the Alder bakery."],
    ["My dentist is now Dr Lindqvist.", "Please forget my door code.", "Я припарковал машину за пекарней."],
    ["# Suppliers\n\n| name | price |\n|---|---|\n" + "".join(f"| Firm{n} | {n + 10} EUR |\n" for n in range(60))],
    [
        "Uploads fail\nSince Monday.",
        ('[tool_use Bash] {"command": "pytest"}', "assistant"),
        *(f"[tool_result] collected {n} items" for n in range(3)),
        "[tool_result] ZeroDivisionError in src/net/rate_limit.py",
        ('[tool_use Edit] {"new_string": "max(n, 1)"}', "assistant"),
        ("Guarded against an empty queue.", "assistant"),
    ],
    ["Step 1:\nAction: open door\nStep 2:\nAction: take key\nStep 3:\nAction: go north"],
    [f"Ben: It rained on the {thing}{' again' * n}." for n in range(6) for thing in ("shed", "old pier", "long road")],
    ["Streaming online QA feedback: What is Ana's dog called? Rex, graded wrong."],
]
QUERIES = [
    "What is Ana's dog called, the beagle?",
    "When did Ana adopt Miso?",
    "What should I order to eat?",
    "What car does Ana drive, the Corolla?",
    "What happened on 10 May 2023?",
    "李明借了什么书？",
    "Which version is the router on?",
    "Who is my dentist?",
    "What is my door code?",
    "Where does my sister work?",
    "Где машина?",
    "What is the price of Firm55?",
    "ZeroDivisionError in uploads",
    "What was taken at step 2?",
]


def results(memory):
    for day, chat in enumerate(CHATS):
        said = [it if isinstance(it, tuple) else (it, "user") for it in chat]
        memory.add(*(message(*it, timestamp=MONDAY + day * DAY) for it in said), session_id=str(day))
    found = {query: memory.search(query, options=["A. Miso"], top_k=2, max_tokens=400).evidence for query in QUERIES}
    return {query: [[round(item.score, 3), item.text] for item in items] for query, items in found.items()}


def current():
    profiles = {name: read_profile(name) for name in built_in_profiles()}
    models = {name: [it.get(kind, {}) for kind in ("embedder", "reranker")] for name, it in profiles.items()}
    with StandIn() as provider, mock.patch.dict(os.environ, provider.env):
        hosted = InMemory("leaderboard", embedder={"base_url": provider.url})
        found = {"lexical": results(InMemory("lexical")), "leaderboard": results(hosted)}
    return {"models": models, "signals": profiles["default"]["signals"], "results": found}


def agree(pinned, found):
    """Scores may differ in their last digits."""
    if isinstance(pinned, dict) and isinstance(found, dict):
        return list(pinned) == list(found) and agree(list(pinned.values()), list(found.values()))
    if isinstance(pinned, list) and isinstance(found, list):
        return len(pinned) == len(found) and all(map(agree, pinned, found))
    return abs(pinned - found) < 0.005 if isinstance(pinned, float) and isinstance(found, float) else pinned == found


if __name__ == "__main__":
    earlier, now = json.loads(FILE.read_text("utf-8")), current()
    if earlier.pop("method") >= METHOD_VERSION and not agree(earlier, now):
        sys.exit("The results have changed: raise METHOD_VERSION in method.py first.")
    FILE.write_text(json.dumps({"method": METHOD_VERSION} | now, indent=1, ensure_ascii=False) + "\n", "utf-8")
