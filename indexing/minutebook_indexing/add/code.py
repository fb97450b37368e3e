"""A hash of the code that a function or class can reach, found by following the names that it uses.

Comments, docstrings, layout, and definitions that it never names do not count. So editing a rule changes the hash,
and editing a signal in the same file does not. Nor does a statement whose first line ends with the `UNCOUNTED` comment.
"""

import ast
import hashlib
import inspect
import re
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
"""The files of a forker's package that are frozen with its code."""
LARGEST_FILE = 2**24
"""A file counts by its contents if a setting names it, or code does that lies up to two folders above it."""
_FILE_NAME = re.compile(r"[\w ./~-]*\w\.(?!(?:py|log)$)[A-Za-z]\w{0,7}")
WHOLE = "*"
UNCOUNTED = b"# not in the recipe"
"""For a line that changes no result, in a unit whose results would otherwise be paid for again."""
# Asking the installer for these would add a third of a second to each start. None: no version changes a result.
_DISTRIBUTIONS = {
    "numpy": None,
    "pydantic": None,
    "regex": "regex",
    "Stemmer": "pystemmer",
    "PIL": "pillow",
    "pyvips": "pyvips-binary",
    "opencc": "opencc",
    "markdown_it": "markdown-it-py",
}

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
        if place in seen:
            continue
        seen.add(place)
        if package in sys.stdlib_module_names:
            found.add(f"{module}:{name}")
        elif package not in own and is_installed(_file_of(package)):
            found.update([f"{module}:{name}", *(_versions_of(package) if libraries else ())])
        elif source := _source_of(module):
            for order, statement in source.defining(name):
                nodes = list(ast.walk(statement))
                found.update(f"{order} {fact}" for fact in (ast.dump(statement), *source.files_in(nodes)))
                wanted += source.named_in(nodes, name)
            wanted += source.imported_as(name)
    return short_hash("\n".join(sorted(found)))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def contents_of(values: Iterable[object], folder: Path, below: bool = False) -> Iterator[str]:
    """A hash of each data file that one of the values names, in the folder or with `below` also in those under it."""
    for name in (str(it) for it in values if isinstance(it, str | Path) and _FILE_NAME.fullmatch(str(it))):
        deeper = [path for depth in ("*/", "*/*/") if below and "/" not in name for path in folder.glob(depth + name)]
        for path in (folder / name, *sorted(path for path in deeper if not _is_hidden(path.relative_to(folder)))):
            with suppress(OSError):
                if path.stat().st_size <= LARGEST_FILE:
                    yield hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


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
        tree, used = ast.parse(text := path.read_bytes()), set[str]()
        uncounted = {number for number, line in enumerate(text.splitlines(), 1) if line.rstrip().endswith(UNCOUNTED)}
        for node in ast.walk(tree):  # once, since every start waits for it
            if uncounted and isinstance(body := getattr(node, "body", None), list):
                body[:] = [it for it in body if it.lineno not in uncounted]
            if isinstance(node, ast.Name):
                used.add(node.id)
            elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                node.body = [it for it in node.body if not _is_docstring(it)]
            elif isinstance(node, ast.stmt):
                self._note_import(node)
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                continue
            for name in (names := _names_defined(statement)):
                self._definitions[name].append(statement)
            if not names or any(map(self._may_register, getattr(statement, "decorator_list", ()))):
                self._loose.append(statement)
        self._for_effect = [] if path.stem == "__init__" else sorted(self._imports.keys() - used - {WHOLE})
        """What is imported and never named can only be there for what it does, such as registering rules."""

    def defining(self, name: str) -> list[tuple[int, ast.stmt]]:
        """Each with its place among its kind, since order matters to those that change one name."""
        if name == WHOLE:
            return [placed for each in (self._loose, *self._definitions.values()) for placed in enumerate(each)]
        owner, _, member = name.partition(".")
        found = self._definitions.get(owner, [])
        if member:
            classes = [statement for statement in found if isinstance(statement, ast.ClassDef)]
            found = [part for statement in classes for part in statement.body if member in _names_defined(part)]
        return [*enumerate(found), *enumerate(self._loose)]

    def files_in(self, nodes: Iterable[ast.AST]) -> Iterator[str]:
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        return contents_of(constants, self._path.parent, below=True)

    def named_in(self, nodes: Iterable[ast.AST], within: str) -> Iterator[Name]:
        owner, dot, _ = within.partition(".")
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                yield self._module, node.id
            elif dot and isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
                yield self._module, f"{owner}.{node.attr}"

    def imported_as(self, name: str) -> Iterator[Name]:
        if name == WHOLE:
            yield from (place for places in self._imports.values() for place in places)
            return
        yield from (place for imported in (name, *self._for_effect) for place in self._imports.get(imported, ()))
        yield from ((module, name) for module, _ in self._imports.get(WHOLE, ()))
        if self._path.stem == "__init__" and any(self._path.parent.glob(f"{name}*")):  # from package import module
            yield f"{self._module}.{name}", WHOLE

    def _may_register(self, decorator: ast.expr) -> bool:
        """Whether it is the author's own, and so may put what it decorates in a table that nothing else names."""
        for node in ast.walk(decorator.func if isinstance(decorator, ast.Call) else decorator):
            if isinstance(node, ast.Name):
                packages = [module.partition(".")[0] for module, _ in self._imports.get(node.id, ())]
                ours = (it not in sys.stdlib_module_names and not is_installed(_file_of(it)) for it in packages)
                return node.id in self._definitions or any(ours)
        return False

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


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
