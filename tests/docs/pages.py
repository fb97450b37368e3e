"""The code in the docs, so that what a reader copies is what is tested."""

import re
import sys
from argparse import ArgumentParser
from contextlib import contextmanager
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")
FILES = dict(re.findall(r"Save (?:it|this) as `(\S+)`:\n\n```\w+\n(.*?)```", TUTORIAL, re.DOTALL))


def save_tutorial(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")


@contextmanager
def tutorial_in(folder):
    """Work in a folder that holds the tutorial's files, whichever other folder they were imported from before."""
    save_tutorial(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        for name in FILES:
            sys.modules.pop(name.removesuffix(".py"), None)
        yield


def run_command(command, *flags):
    """In this process, which saves the seconds of a new one's imports."""
    parser = ArgumentParser()
    command.arguments(parser)
    return command.run(parser.parse_args(flags))


def profile_in(page):
    return re.search(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]
