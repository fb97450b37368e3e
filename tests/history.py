"""Messages and results for `InMemory`, as `tests.servers` has them for a server."""

from datetime import datetime

from minutebook_indexing import Message

DAY = 86_400_000
ROLES = {"A: ": "assistant", "T: ": "tool"}
SMALL_TALK = [
    "The kettle has started to whistle oddly.",
    "I could not find a seat on the tram.",
    "What goes well with roast parsnips?",
    "We painted the shed green at last.",
    "My neighbour lent me a ladder.",
    "The library closes early in winter.",
    "I am trying to learn to juggle.",
    "The film was far too long.",
    "楼下的面包店换了招牌。",
    "窗台上的花开了。",
]


def message(text, role="user", timestamp=None):
    return Message(role, (text,), timestamp)


def texts(memory, query, **options):
    return [item.text for item in memory.search(query, **options).evidence]


def noon(day):
    """Of an ISO date, in Unix milliseconds."""
    return int(datetime.fromisoformat(f"{day}T12:00Z").timestamp() * 1000)


def told(memory, *sessions):
    """A session a week from Monday 3 February 2025, after some small talk.

    A session is a text or a list of them. One that opens with "A: " is the assistant's, and with "T: " a tool's.
    """
    for number, text in enumerate(SMALL_TALK):
        memory.add(message(text, timestamp=noon("2025-01-02") + number * DAY), session_id=f"talk {number}")
    for week, session in enumerate(sessions):
        said, start = [session] if isinstance(session, str) else session, noon("2025-02-03") + 7 * week * DAY
        turns = [(it[3:], ROLES[it[:3]]) if it[:3] in ROLES else (it, "user") for it in said]
        memory.add(*(message(*it, start + 60_000 * n) for n, it in enumerate(turns)), session_id=f"week {week}")
    return memory


def shown(memory, query, **options):
    """All that a reader would get."""
    found = "\n\n".join(texts(memory, query, **options))
    assert not memory.warnings
    return found
