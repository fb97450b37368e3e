"""Prints docs/reference.md from the source of the public names. `make docs` runs it."""

import ast
import inspect
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import minutebook_indexing as public
from minutebook_indexing.add.history import Archive
from minutebook_indexing.data.traits import FIELDS

OPENING = """# Reference for units

<!-- Written by `make docs`. Edit the docstrings in indexing/ instead. -->

Every public name of `minutebook_indexing`. Import only these: they stay from one release to the next. The
[tutorial](tutorial.md) shows them at work, and [Settings](settings.md) lists the built-in units.

Most units need only these twenty:

{twenty}

A profile names a unit as `use = "module:Class"`. The module is looked for among installed packages, on `PYTHONPATH`,
and last in the working folder. The class is called once at start with its table's other keys. Any class with the
right members will do; a subclass of `Unit` gets those keys validated. It is used from many threads at once. One that
returns the wrong number of scores or vectors fails the request with a 503 that names it.

| table | protocol | when it runs |
|---|---|---|
| `[enrichers.NAME]` | [`Enricher`](#enricher) | first in an Add |
| `[cutter]` | [`Cutter`](#cutter) | in an Add and a reindex |
| `[embedder]` | [`Embedder`](#embedder) | last in an Add and a reindex; first in a Search |
| `[signals.NAME]` | [`Signal`](#signal), [`Lender`](#lender) | for each query |
| `[filters.NAME]` | [`Filter`](#filter) | after the signals, and after each round of a rewriter |
| `[rewriters.NAME]` | [`Rewriter`](#rewriter), [`Follower`](#follower) | after the filters |
| `[reranker]` | [`Reranker`](#reranker) | after the rewriters |
| `[evidence]` | [`Writer`](#writer) | after the reranker |
| `[summariser]` | [`Summariser`](#summariser) | last in a Search |"""

TWENTY = {
    "write any unit, and test it": "Unit InMemory Message Warn",
    "score or withhold passages": "Query Memory Passage Scores terms best Withheld Together",
    "derive notes, or ask a model": "Note History ChatUnit Rejected Misconfigured",
    "cut text, or write results": "Span Evidence ReaderWriter",
}
SECTIONS = {
    "Protocols": (
        "Enricher ImageReader Cutter Embedder Signal Lender Filter Rewriter Follower Reranker Writer Summariser"
    ),
    "What a unit reads": "Memory Columns Query Passage Postings Ranking History Message",
    "What a unit returns": "Note Span Withheld Together Lead Evidence Summary ModelCard EmbedderSpec",
    "Bases": "Unit ChatUnit ReaderWriter",
    "Testing a unit": "InMemory Found",
}
_SAID_ELSEWHERE = {"InMemory": (public.Memory, Archive)}

Definition = ast.ClassDef | ast.FunctionDef | ast.Assign | ast.AnnAssign


def reference() -> str:
    return "\n\n".join(filter(None, _blocks(_definitions()))) + "\n"


def _blocks(defined: dict[str, tuple[Definition, str]]) -> Iterator[str]:
    def link(name: str) -> str:
        is_class = isinstance(defined[name][0], ast.ClassDef)
        return f"[`{name}`](#{name.lower() if is_class else 'functions-and-constants'})"

    uses = (f"- To {use}: {', '.join(map(link, names.split()))}." for use, names in TWENTY.items())
    yield OPENING.format(twenty="\n".join(uses))
    listed = [name for names in SECTIONS.values() for name in names.split()]
    for title, names in SECTIONS.items():
        yield f"## {title}"
        for name in names.split():
            yield from _of_class(name, *defined[name])
    yield "## Other types"
    others = [name for name in public.__all__ if name not in listed]
    for name in others:
        if isinstance(defined[name][0], ast.ClassDef):
            yield from _of_class(name, *defined[name])
    yield "## Functions and constants"
    plain = (defined[name] for name in others if not isinstance(defined[name][0], ast.ClassDef))
    yield _table("name", [(_signature(node), doc) for node, doc in plain])


def _of_class(name: str, node: Definition, doc: str) -> Iterator[str]:
    assert isinstance(node, ast.ClassDef)
    yield f"### {name}"
    yield doc
    inherited = {member for protocol in _SAID_ELSEWHERE.get(name, ()) for member in vars(protocol) if member[0] != "_"}
    members = [(it, said) for it, said in _members(node) if _is_public(it, said) and _name(it) not in inherited]
    yield _table("member", [(_signature(it).replace("__init__", name), said) for it, said in members])
    if name == "Columns":
        yield _table("field of `traits`", [(field, meaning) for field, (_, meaning) in FIELDS.items()])


def _definitions() -> dict[str, tuple[Definition, str]]:
    """By following the package's own imports, since a constant does not know its module."""
    package = ast.parse(Path(public.__file__).read_bytes())
    found: dict[str, tuple[Definition, str]] = {}
    for imported in package.body:
        if isinstance(imported, ast.ImportFrom) and imported.module != public.__name__:
            module = ast.parse(inspect.getsource(sys.modules[str(imported.module)]))
            names = {alias.name for alias in imported.names}
            found |= {_name(node): (node, doc) for node, doc in _members(module) if _name(node) in names}
    return found


def _members(owner: ast.Module | ast.ClassDef | ast.FunctionDef) -> Iterator[tuple[Definition, str]]:
    """Each definition with its docstring, which for an assignment is the string after it."""
    for node, after in pairwise([*owner.body, None]):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node, ast.get_docstring(node) or ""
            if node.name in ("__init__", "clear"):
                yield from (found for found in _members(node) if found[1])
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            said = after.value if isinstance(after, ast.Expr) else None
            yield node, str(said.value) if isinstance(said, ast.Constant) else ""


def _name(node: Definition) -> str:
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return node.name
    return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target).removeprefix("self.")


def _is_public(node: Definition, doc: str) -> bool:
    name = _name(node)
    return bool(doc) if name.startswith("__") else not name.startswith(("_", "model_"))


def _signature(node: Definition) -> str:
    if isinstance(node, ast.FunctionDef):
        returns = ast.unparse(node.returns) if node.returns else "None"
        if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
            return f"{node.name}: {returns}"
        parameters = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
        return f"{node.name}({parameters})" + ("" if returns == "None" else f" -> {returns}")
    if isinstance(node, ast.AnnAssign):
        is_plain = isinstance(node.value, ast.Constant | ast.Tuple)
        return ast.unparse(node) if is_plain else f"{_name(node)}: {ast.unparse(node.annotation)}"
    return ast.unparse(node)


def _table(title: str, rows: list[tuple[str, str]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in (f"`{code}`", " ".join(doc.split()))] for code, doc in rows]
    lines = [f"| {title} | meaning |", "|---|---|", *(f"| {code} | {doc} |" for code, doc in cells)]
    return "\n".join(lines) if rows else ""


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
