"""A key that opens less than the whole server."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from minutebook_indexing.protocols import Unit


class Key(Unit):
    """It needs one of `user`, `prefix` and `all_users`, so that a variable left empty never opens everyone."""

    key: SecretStr
    """What its holder sends."""
    user: str | None = Field(None, min_length=1)
    """The one user whom it reaches."""
    prefix: str | None = Field(None, min_length=1)
    """It reaches the users whose ids start with this. End it with a separator: `ana` would also reach `anatole`."""
    all_users: bool = False
    """It reaches every user, and the metrics."""
    read_only: bool = False
    """It can search and list, and cannot add, erase or delete."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.user is not None) + (self.prefix is not None) + self.all_users != 1:
            raise ValueError("give exactly one of user, prefix and all_users")
        if len((key := self.key.get_secret_value()).split()) != 1 or key != key.strip():
            raise ValueError("a key cannot be blank, or hold a space")
        return self
