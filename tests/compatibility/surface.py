"""Prints a line for each public name, parameter, flag and setting of whichever release it imports."""

import argparse
import inspect
from importlib import import_module

from minutebook_server.cli import BENCHES, COMMANDS
from minutebook_server.commands.flags import Settings  # where every release has it


def of_callable(name, value):
    for place, parameter in enumerate(inspect.signature(value).parameters.values()):
        by_name = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
        yield f"{name}({'' if by_name else f'{place}: '}{parameter.name})"


def of_name(name, value):
    yield name
    if inspect.isfunction(value):
        yield from of_callable(name, value)
    elif inspect.isclass(value) and value.__module__.startswith("minutebook"):
        if inspect.isfunction(value.__init__) and not getattr(value, "_is_protocol", False):
            yield from of_callable(name, value.__init__)
        ours = [kind for kind in value.__mro__ if kind.__module__.startswith("minutebook")]
        for member in {member for kind in ours for member in (*vars(kind), *vars(kind).get("__annotations__", ()))}:
            if not member.startswith(("_", "model_")):
                yield from of_name(f"{name}.{member}", inspect.getattr_static(value, member, None))


def surface():
    for module in map(import_module, ("minutebook_indexing", "minutebook_client", "minutebook_client.testing")):
        own = (name for name, it in vars(module).items() if getattr(it, "__module__", "") == module.__name__)
        for name in getattr(module, "__all__", [name for name in own if not name.startswith("_")]):
            yield from of_name(f"{module.__name__}.{name}", getattr(module, name))
    columns = import_module("minutebook_indexing").Columns(b"")
    yield from (f"columns.{name}" for name in vars(columns) if not name.startswith("_"))
    yield from (f"columns.traits[{name}]" for name in columns.traits.dtype.names)
    yield from (f"setting {name}" for name in Settings.model_fields)
    for command, (module, _) in (COMMANDS | {f"bench {name}": it for name, it in BENCHES.items()}).items():
        if module:
            import_module(module).arguments(parser := argparse.ArgumentParser())
            yield from (f"minutebook {command} {flag}" for flag in parser._option_string_actions)


if __name__ == "__main__":
    print("\n".join(sorted(set(surface()))))
