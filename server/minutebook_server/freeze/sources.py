"""The code that a method runs: Minutebook's, a forker's with all that it imports, and the libraries that compute."""

import unicodedata
from collections.abc import Iterable
from importlib.metadata import packages_distributions
from pathlib import Path

from minutebook_indexing.code import OURS, code_of, digest, home_of, meaning_of, versions_of

OUR_PACKAGES = (OURS, "minutebook_server")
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
    """It reads the files at once, so that they are those which this process runs. Their digests can wait."""

    def __init__(self, units: Iterable[object]) -> None:
        kinds = [type(unit) for unit in units]
        packages, libraries = _packages_from({kind.__module__.partition(".")[0] for kind in kinds})
        self.homes = {name: home for name in (*OUR_PACKAGES, *sorted(packages)) if (home := home_of(name))}
        """The folder of each package, or the file of a lone module."""
        self._files = {
            name: {path.relative_to(home.parent).as_posix(): path.read_bytes() for path in files_of(home)}
            for name, home in self.homes.items()
        }
        bases = {"object", *(base.__name__ for kind in kinds for base in kind.__mro__)}
        self._libraries = {library for base in bases for library in _LIBRARIES.get(base, ())}
        owners = packages_distributions() if libraries - {"numpy"} else {}
        self._libraries.update(owner.lower() for package in libraries for owner in owners.get(package, ()))

    def digests(self) -> dict[str, str]:
        return {
            name: digest(*(path + meaning_of(path, source) for path, source in files.items()))
            for name, files in self._files.items()
        }

    def versions(self) -> dict[str, str]:
        # Builds of one version, such as torch's +cpu, count as that version.
        found = {name: number.partition("+")[0] for name, number in versions_of(self._libraries).items()}
        return found | {"Python's Unicode tables": unicodedata.unidata_version}


def files_of(home: Path) -> list[Path]:
    if home.is_file():
        return [home]
    inside = (path.relative_to(home) for path in home.rglob("*") if path.suffix in SUFFIXES and path.is_file())
    # Hidden files are editors' and notebooks'.
    return [home / path for path in sorted(inside) if not any(part.startswith(".") for part in path.parts)]


def _packages_from(packages: set[str]) -> tuple[set[str], set[str]]:
    """A forker's packages, with those that any of their modules imports; and the libraries that they import."""
    packages = packages.difference(OUR_PACKAGES)
    paths = (path.relative_to(home.parent) for home in filter(None, map(home_of, packages)) for path in files_of(home))
    code = code_of(*(".".join(path.with_suffix("").parts) for path in paths if path.suffix == ".py"), within="")
    found = {module.partition(".")[0] for module in code.files}.difference(OUR_PACKAGES)
    return (packages, code.libraries) if found <= packages else _packages_from(packages | found)
