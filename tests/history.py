"""Messages and results for `InMemory`, as `tests.servers` has them for a server."""

from minutebook_indexing import Message


def message(text, role="user", timestamp=None):
    return Message(role, (text,), timestamp)


def texts(memory, query, **options):
    return [item.text for item in memory.search(query, **options).evidence]
