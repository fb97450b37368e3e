"""A hash of the code that a function or class can reach, found by following the names that it uses.

Comments, docstrings, layout, and definitions that it never names do not count. So editing a rule changes the hash,
and editing a signal in the same file does not.
"""

import ast
import hashlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

DATA_SUFFIXES = (".txt", ".md", ".json", ".toml", ".yaml", ".yml", ".j2", ".csv", ".tsv")
"""A file like this counts by its contents, if a setting names it, or the code does and it lies beside the code."""
WHOLE = "*"
# Asking the installer for these would add a third of a second to each start. None: no version changes a result.
_DISTRIBUTIONS = {"numpy": None, "pydantic": None, "regex": "regex", "Stemmer": "pystemmer", "PIL": "pillow"}

Name = tuple[str, str]
"""A module, and a name in it."""


def hash_of_code(*roots: Any, libraries: bool) -> str:
    """Installed packages are not read, but for those of the roots. With `libraries`, their versions count."""
    own = {__name__.partition(".")[0], *(root.__module__.partition(".")[0] for root in roots)}
    wanted = [(root.__module__, root.__qualname__.partition(".<")[0]) for root in roots]
    seen: set[Name] = set()
    found: set[str] = set()
    while wanted:
        module, name = place = wanted.pop()
        package = module.partition(".")[0]
        if place in seen or package in sys.stdlib_module_names:
            continue
        seen.add(place)
        if package not in own and is_installed(_file_of(package)):
            found.update(_versions_of(package) if libraries else ())
        elif source := _source_of(module):
            for statement in source.defining(name):
                found.update(source.facts_of(statement))
                wanted += source.named_in(statement, name)
            wanted += source.imported_as(name)
    return short_hash("\n".join(sorted(found)))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def contents_of(values: Iterable[object], folder: Path) -> Iterator[str]:
    """A hash of each data file that one of the values names."""
    for value in values:
        with suppress(OSError, ValueError):
            if isinstance(value, str | Path) and str(value).endswith(DATA_SUFFIXES):
                yield hashlib.sha256((folder / value).read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def is_installed(path: Path | None) -> bool:
    return path is not None and not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


class _Source:
    """A module's statements, by the names that they define."""

    def __init__(self, module: str, path: Path) -> None:
        self._module, self._path = module, path
        self._definitions: defaultdict[str, list[ast.stmt]] = defaultdict(list)
        self._imports: defaultdict[str, list[Name]] = defaultdict(list)
        self._loose: list[ast.stmt] = []
        """Those that may change any name, such as a loop that fills a table."""
        tree = _without_docstrings(ast.parse(path.read_bytes()))
        for node in ast.walk(tree):
            self._note_import(node)
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                continue
            for name in (names := _names_defined(statement)):
                self._definitions[name].append(statement)
            if not names:
                self._loose.append(statement)

    def defining(self, name: str) -> list[ast.stmt]:
        if name == WHOLE:
            return [*self._loose, *(statement for each in self._definitions.values() for statement in each)]
        owner, _, member = name.partition(".")
        found = self._definitions.get(owner, [])
        if member:
            classes = [statement for statement in found if isinstance(statement, ast.ClassDef)]
            found = [part for statement in classes for part in statement.body if member in _names_defined(part)]
        return found + self._loose

    def facts_of(self, statement: ast.stmt) -> Iterator[str]:
        yield ast.dump(statement)
        constants = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
        yield from contents_of(constants, self._path.parent)

    def named_in(self, statement: ast.stmt, within: str) -> Iterator[Name]:
        owner, dot, _ = within.partition(".")
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                yield self._module, node.id
            elif dot and isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
                yield self._module, f"{owner}.{node.attr}"

    def imported_as(self, name: str) -> Iterator[Name]:
        if name == WHOLE:
            yield from (place for places in self._imports.values() for place in places)
            return
        yield from self._imports.get(name, ())
        yield from ((module, name) for module, _ in self._imports.get(WHOLE, ()))
        if self._path.stem == "__init__" and any(self._path.parent.glob(f"{name}*")):  # from package import module
            yield f"{self._module}.{name}", WHOLE

    def _note_import(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                self._imports[alias.asname or alias.name.partition(".")[0]].append((alias.name, WHOLE))
        elif isinstance(node, ast.ImportFrom):
            package = self._module if self._path.stem == "__init__" else self._module.rpartition(".")[0]
            with suppress(ImportError):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    self._imports[alias.asname or alias.name].append((origin, alias.name))


@cache
def _source_of(module: str) -> _Source | None:
    """Read once, so that it is the code which this process runs."""
    path = _file_of(module)
    return _Source(module, path) if path and path.suffix == ".py" else None


@cache
def _file_of(module: str) -> Path | None:
    with suppress(ImportError, ValueError, TypeError):
        if module in sys.modules:
            return Path(inspect.getfile(sys.modules[module]))
        if (spec := find_spec(module)) and spec.origin:
            return Path(spec.origin)
    return None


@cache
def _versions_of(package: str) -> list[str]:
    names = [_DISTRIBUTIONS[package]] if package in _DISTRIBUTIONS else packages_distributions().get(package, ())
    found = []
    for name in filter(None, names):
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    return found


def _names_defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []


def _without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [
                it for it in node.body if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))
            ]
    return tree
