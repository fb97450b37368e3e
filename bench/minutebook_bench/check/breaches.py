"""What a check raises when the server breaks its rule, or gives no occasion to test it."""

from minutebook_bench.check.exchange import Exchange


class Breach(Exception):
    """The server broke the rule, as these exchanges show."""

    def __init__(self, reason: str, *evidence: Exchange) -> None:
        super().__init__(reason)
        self.evidence = evidence


class Doubt(Breach):
    """The server may have broken the rule. Never worse than a warning."""


class NotExercised(Exception):
    """The server gave no occasion to test the rule."""
