"""Where the server under test answers. An entrant may register any URL for each route."""

from dataclasses import dataclass
from typing import Self

import httpx

from minutebook_bench.errors import BenchError
from minutebook_bench.target import Target, tidy_url


@dataclass(frozen=True)
class Endpoint:
    target: Target
    path: str

    @property
    def url(self) -> str:
        return self.target.url + self.path


class Endpoints:
    def __init__(
        self,
        base: str | None,
        *,
        add: str | None = None,
        search: str | None = None,
        health: str | None = None,
        key: str | None = None,
        auth: str = "bearer",
        timeout: float,
    ) -> None:
        def endpoint(typed: str | None, route: str, root: str | None) -> Endpoint:
            if not (typed or root):
                raise BenchError("Give the server's URL, or both --add-url and --search-url.")
            origin, path = _split(typed or f"{root}/{route}")
            return Endpoint(Target(origin, key, auth, timeout=timeout), path)

        root = tidy_url(base) if base else None
        self.add = endpoint(add, "add", root)
        self.search = endpoint(search, "search", root)
        self.health = endpoint(health, "health", root or self.add.target.url)
        self.delete = Endpoint(self.add.target, self.add.path.rstrip("/").rpartition("/")[0] + "/delete")
        self.key, self.auth, self.timeout = self.add.target.key, auth, timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for endpoint in (self.add, self.search, self.health):
            endpoint.target.__exit__()


def _split(typed: str) -> tuple[str, str]:
    """The origin, and the path just as typed: the leaderboard will not mend it either."""
    origin = httpx.URL(tidy_url(typed)).copy_with(path="/")
    text = typed.strip()
    return str(origin), httpx.URL(text if "://" in text else f"//{text}").raw_path.decode()
