"""Every setting. Each comes from the profile, then a MINUTEBOOK_* variable, then a flag; the last one wins."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from minutebook_indexing.errors import ConfigurationError, first_problem
from minutebook_indexing.profile.files import DEFAULT_PROFILE, overlay, read_profile
from minutebook_indexing.profile.tables import MethodProfile
from minutebook_indexing.protocols import Unit
from minutebook_server.config.overrides import Table, merged
from minutebook_server.wire.policy import PolicyName

MIB = 2**20
LONGEST_DAYS = 36_500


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


class Entry(Unit):
    """What is left empty is a blank on the registration sheet."""

    name: str = ""
    """The name of the system that is entered."""
    version: str = ""
    """Its own fixed version."""
    team: str = ""
    """Who enters it, and how to reach them."""
    repository: str = ""
    """The URL of its source."""
    url: str = ""
    """The server's public address, without `/add`."""
    request_time: str = ""
    """The typical time of an Add and of a Search, as the load test measured it."""
    capacity: str = ""
    """How much the server can store."""
    changes: tuple[str, ...] = ()
    """Every change of method from Minutebook, a sentence each."""
    original_commit: str = ""
    """The commit of Minutebook that was forked. It is not needed if Minutebook is the git remote `upstream`."""
    data: dict[str, str] = Field(default_factory=dict)
    """Which data informed the constants, under any names. Add yours beside the default profile's."""


class Settings(BaseSettings, MethodProfile):
    model_config = SettingsConfigDict(
        env_prefix="MINUTEBOOK_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    profile: str = DEFAULT_PROFILE
    """A built-in profile's name, or the path of a TOML file."""
    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Any but loopback needs a key, or `no_auth`."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on. 0 picks a free one."""
    workers: int = Field(1, ge=1, le=256)
    """Server processes. The limits below apply to each."""
    data_dir: Path | None = None
    """Where the embedded Postgres lives: by default ~/.local/share/minutebook, or /var/lib/minutebook for root."""
    database_url: SecretStr | None = None
    """A Postgres with pgvector to use instead of the embedded one."""
    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    """The keys that reach everything, separated by commas."""
    keys: dict[str, Key] = Field(default_factory=dict)
    """Keys that are bound to some users, or read-only. Any other request with one gets 403."""
    no_auth: bool = False
    """Serve anyone who can reach the port, with no key."""
    require_key: bool = False
    """Refuse to start without a key."""
    inspector: bool = True
    """Serve the inspector at /ui. A key lists the users whom it reaches there, and reads all that they stored."""
    frozen: Path | None = None
    """A sheet from `minutebook freeze`. The server starts only if it matches, and refuses a search's `weights`."""
    entry: Entry = Entry()
    """What the registration sheet says of the entrant."""
    input_policy: PolicyName = "standard"
    """What is done with an imperfect request."""
    max_body_mib: int = Field(64, ge=1, le=512)
    """A larger body gets 413."""
    max_image_pixels: int = Field(64_000_000, ge=1, le=89_000_000)
    """An image with more is not decoded."""
    add_threads: PositiveInt = 4
    """Small Adds at work at once. Raise it for a remote model, which they mostly wait for."""
    search_threads: PositiveInt = 4
    """Text Searches at work at once. Raise it likewise."""
    queue_requests: PositiveInt = 512
    """Adds held at once, waiting or at work, and as many Searches. Beyond that, 429."""
    queue_mib: PositiveInt = 128
    """The bodies of those Adds, and as much for Searches. Beyond that, 429."""
    connections: int = Field(20, ge=2)
    """Database connections, half of them for Searches. Up to two more are for the health check and the heartbeat."""
    cache_mib: int = Field(256, ge=0)
    """Memory for the passages, vectors and postings of users who searched lately."""
    test_routes: bool = False
    """Let clients script faults and read back their requests, under /testing. Only a profile can set it."""
    retention_days: float | None = Field(None, gt=0, le=LONGEST_DAYS)
    """Delete each user who has not written for this many days. By default, nobody is."""

    @property
    def has_keys(self) -> bool:
        return bool(self.api_keys or self.keys)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)  # `load_settings` lays the sources over each other

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, str):
            return keys
        if keys.lstrip().startswith(("[", '"', "'")):
            raise ValueError("separate the keys with commas, without brackets or quotes")
        if not (listed := keys.replace(",", " ").split()):
            raise ValueError("give at least one key, or leave it unset")
        return listed

    @field_validator("api_keys")
    @classmethod
    def _check_keys(cls, keys: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        if not all(key.get_secret_value().strip() for key in keys):
            raise ValueError("a key cannot be blank")
        return keys

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if self.no_auth and (self.has_keys or self.require_key):
            raise ValueError("no_auth: it cannot go with api_keys, keys or require_key; drop one or the other")
        secrets = [*self.api_keys, *(it.key for it in self.keys.values())]
        if twice := next((name for name, it in self.keys.items() if secrets.count(it.key) > 1), None):
            raise ValueError(f"keys.{twice}.key: it is also another key, so its reach is unclear; give each its own")
        if self.test_routes and self.workers > 1:
            raise ValueError("workers: scripted faults live in one process, so test_routes needs one worker")
        return self


def load_settings(lines: Table | None = None, /, **flags: Any) -> Settings:
    """`lines` are those of `--set`. Flags that are None were not given."""
    try:
        variables = _trimmed(EnvSettingsSource(Settings)())
        variables = merged([variables, lines or {}])
        if "test_routes" in variables:
            raise ConfigurationError("test_routes: only a profile can set it; use --profile testing")
        given = variables | {name: value for name, value in flags.items() if value is not None}
        values = overlay(read_profile(given.get("profile", DEFAULT_PROFILE)), given)
        if unknown := sorted(values.keys() - Settings.model_fields):  # BaseSettings would take some as its options
            raise ConfigurationError(f"{unknown[0]}: there is no such setting")
        return Settings(**values)
    except ValidationError as error:
        raise ConfigurationError(first_problem(error)) from None
    except SettingsError as error:
        raise ConfigurationError(f"{error}: set one key at a time, as in MINUTEBOOK_SIGNALS__DENSE__WEIGHT") from None


def _trimmed(value: Any, place: str = "") -> Any:
    """An env file saved on Windows leaves a carriage return on each value, even an empty one."""
    if isinstance(value, dict):
        trimmed = {name: _trimmed(inner, f"{place}.{name}") for name, inner in value.items()}
        return {name: inner for name, inner in trimmed.items() if inner != ""}
    if not isinstance(value, str):
        return value
    # Ids are exact, so with or without its spaces the key could reach somebody else.
    if place.startswith(".keys.") and place.endswith((".user", ".prefix")) and value.strip() != value.rstrip("\r\n"):
        raise ConfigurationError(
            f"{place[1:]}: its variable starts or ends with blank space; "
            "remove that, or bind the key in a profile, where an id is taken exactly"
        )
    return value.strip()
