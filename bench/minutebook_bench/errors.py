"""The failure that a bench command reports in one line."""


class BenchError(Exception):
    """A measurement cannot go on. The text names the cause and the mend, and holds no key."""
