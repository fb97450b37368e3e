"""Which code made this? A digest of the syntax trees of the files concerned.

The recipe of an index, the version of an enricher and a frozen server all rest on it. Comments, docstrings and layout
do not count.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

OURS = "minutebook_indexing"
LARGEST_FILE = 2**24
_DATA_FILE = re.compile(r"[\w ./~-]*\w\.(?!(?:py|log)$)[A-Za-z]\w{0,7}")


class Code(NamedTuple):
    files: dict[str, Path]
    """By module."""
    libraries: set[str]
    """The installed packages that those import, by the names that import them."""


class _Tree(NamedTuple):
    text: str
    """Of an import from this package it has only the names."""
    origins: str
    """Those imports, whole."""
    imports: list[tuple[int, str]]
    """Each with the number of dots before it."""
    strings: list[str]


def code_of(*modules: str, within: str) -> Code:
    """Those modules, and all they import that is not installed. Of ours, only what lies in the package `within`."""
    code, wanted = Code({}, set()), list(modules)
    own = {OURS, *(module.partition(".")[0] for module in modules)}
    while wanted:
        module = wanted.pop()
        if module in code.files or not (path := _file_of(module)):
            continue
        code.files[module] = path
        place = module.removesuffix(".__init__").split(".") + ["__init__"] * (path.stem == "__init__")
        for dots, name in _tree(path.read_bytes()).imports if path.suffix == ".py" else ():
            name = ".".join([*place[:-dots], name]).rstrip(".") if dots else name
            package = name.partition(".")[0]
            if package in sys.stdlib_module_names or (package == OURS and not name.startswith(f"{within}.")):
                continue
            if package not in own and is_installed(home_of(package)):
                code.libraries.add(package)
            else:
                wanted.append(name)
    return code


def digest_of(code: Code, origins: bool) -> str:
    """With the data files that the code names, and that lie up to two folders below it.

    Without `origins`, it stays the same when a name that the code imports from us moves to another module.
    """
    parts = []
    for path in code.files.values():
        source = path.read_bytes()
        parts.append(meaning_of(path.name, source) if origins or path.suffix != ".py" else _tree(source).text)
        parts += data_named(_tree(source).strings, path.parent, below=True) if path.suffix == ".py" else ()
    return digest(*sorted(parts))


def meaning_of(name: str, source: bytes) -> str:
    """What counts of a file."""
    return _tree(source).text + _tree(source).origins if name.endswith(".py") else _hashed(source)


def data_named(values: Iterable[object], folder: Path, below: bool = False) -> Iterator[str]:
    """What counts of each data file that one of the values names."""
    for name in (str(it) for it in values if isinstance(it, str | Path) and _DATA_FILE.fullmatch(str(it))):
        depths = ("[!.]*/", "[!.]*/[!.]*/") if below and "/" not in name else ()
        for path in (folder / name, *sorted(path for depth in depths for path in folder.glob(depth + name))):
            with suppress(OSError):
                if path.stat().st_size <= LARGEST_FILE:
                    yield meaning_of(name, path.read_bytes())


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:16]


def versions_of(distributions: Iterable[str]) -> dict[str, str]:
    """Of each one that is installed."""
    versions = {}
    for name in sorted(distributions):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def home_of(package: str) -> Path | None:
    """The folder of a package, or the file of a lone module."""
    with suppress(ImportError, ValueError):
        spec = find_spec(package)
        if (place := spec and next(iter(spec.submodule_search_locations or ()), spec.origin)) and Path(place).exists():
            return Path(place).resolve()
    return None


def is_installed(path: Path | None) -> bool:
    return path is not None and not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _file_of(module: str) -> Path | None:
    package, *inner = module.split(".")
    if home := home_of(package):
        path = home.joinpath(*inner)
        return next((it for it in (path, path / "__init__.py", Path(f"{path}.py")) if it.is_file()), None)
    return None


def _hashed(source: bytes) -> str:
    """A checkout on Windows has other line ends, and the same contents."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


@cache
def _tree(source: bytes) -> _Tree:
    try:
        tree, imports, strings = ast.parse(source), [], []
    except (SyntaxError, ValueError):  # of a stray file, since what runs was parsed already
        return _Tree(_hashed(source), "", [], [])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):  # Each name may be a module.
            inner = (".".join(filter(None, (node.module, alias.name))) for alias in node.names)
            imports += [(node.level, name) for name in (node.module or "", *inner)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [it for it in node.body if not _is_docstring(it)]
    ours = [it for it in tree.body if isinstance(it, ast.ImportFrom) and (it.module or "").partition(".")[0] == OURS]
    names = sorted(ast.unparse(alias) for statement in ours for alias in statement.names)
    tree.body = [it for it in tree.body if it not in ours]
    return _Tree(f"{names}\n{ast.unparse(tree)}", "\n".join(map(ast.unparse, ours)), imports, strings)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
