"""The code that a method runs: Minutebook's, a forker's with all that it imports, and the libraries that compute."""

import ast
import hashlib
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from minutebook_indexing.add.code import is_installed

OUR_PACKAGES = ("minutebook_indexing", "minutebook_server")
SUFFIXES = (".py", ".txt", ".md", ".json", ".yaml", ".yml", ".j2", ".csv")
"""Code, prompts and word lists. Not TOML: a profile counts by its values, some of which are free to change."""

# A new version of one of these can change a term, a vector or a pixel. One of the web server or a driver cannot.
_LIBRARIES = {
    "object": ("markdown-it-py", "numpy", "opencc", "pillow", "pystemmer", "regex"),
    "OnnxEmbedder": ("onnxruntime", "tokenizers"),
    "Ocr": ("onnxruntime", "rapidocr", "opencv-python", "opencv-python-headless"),
    "TorchUnit": ("sentence-transformers", "tokenizers", "torch", "transformers"),
}


class Sources:
    def __init__(self, units: Iterable[object]) -> None:
        kinds = [type(unit) for unit in units]
        bases = {"object", *(base.__name__ for kind in kinds for base in kind.__mro__)}
        self._libraries = {library for base in bases for library in _LIBRARIES.get(base, ())}
        self.homes = {name: home for name in OUR_PACKAGES if (home := home_of(name))}
        """The folder of each package, or the file of a lone module."""
        for kind in kinds:
            self._follow(kind.__module__.partition(".")[0])

    def hashes(self) -> dict[str, str]:
        return {name: _hash(home) for name, home in self.homes.items()}

    def versions(self) -> dict[str, str]:
        # Builds of one version, such as torch's +cpu, count as that version.
        found = {name: number.partition("+")[0] for name, number in installed(self._libraries).items()}
        return found | {"Python's Unicode tables": unicodedata.unidata_version}

    def _follow(self, name: str) -> None:
        if name in self.homes or not (home := home_of(name)):
            return
        self.homes[name] = home
        imported = {other for path in files_of(home) for other in _imports(path)} - sys.stdlib_module_names
        foreign = {other for other in imported if is_installed(home_of(other))}
        for other in sorted(imported - foreign):
            self._follow(other)
        if foreign := foreign - {*self.homes, "numpy"}:
            owners = packages_distributions()
            self._libraries.update(owner.lower() for other in foreign for owner in owners.get(other, ()))


def installed(libraries: Iterable[str]) -> dict[str, str]:
    """The version of each one that is installed."""
    versions = {}
    for name in sorted(libraries):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def files_of(home: Path) -> list[Path]:
    if home.is_file():
        return [home]
    inside = (path.relative_to(home) for path in home.rglob("*") if path.suffix in SUFFIXES and path.is_file())
    # Hidden files are editors' and notebooks'.
    return [home / path for path in sorted(inside) if not any(part.startswith(".") for part in path.parts)]


def home_of(name: str) -> Path | None:
    spec = find_spec(name)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place).resolve() if place and Path(place).exists() else None


def _imports(path: Path) -> Iterator[str]:
    with suppress(SyntaxError):  # of a stray file, since what runs was parsed already
        for node in ast.walk(ast.parse(path.read_bytes() if path.suffix == ".py" else "")):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _hash(home: Path) -> str:
    digest = hashlib.sha256()
    for path in files_of(home):
        # A checkout on Windows has other line ends, and the same code.
        digest.update(f"\0{path.relative_to(home).as_posix()}\0".encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
