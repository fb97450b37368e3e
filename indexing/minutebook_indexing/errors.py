"""The failures that a unit reports to whoever runs it. Their text never holds a payload or a key."""


class ConfigurationError(Exception):
    """The profile or the environment cannot work. One line, naming the mend."""


class ModelUnavailable(Exception):
    """A model cannot answer now. Nothing is written, and the client is told to retry."""

    def __init__(self, reason: str, retry_after: float = 5) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
