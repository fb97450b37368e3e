"""Reads histories from a path. A record's fields say which format it has."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from minutebook_bench.errors import BenchError
from minutebook_bench.suites import beam, locomo, longmemeval, memorycode, mquake, musique, swecontext
from minutebook_bench.suites.history import History
from minutebook_server.terminal import printable

_VALUE_START = re.compile(r"\S")


def read_histories(path: Path) -> Iterator[History]:
    if path.is_dir() and (dialogues := memorycode.dialogues_in(path)):
        yield from (history for dialogue in dialogues for history in read_histories(dialogue))
    elif cases := swecontext.cases_in(path):
        with explained(f"{cases}"):
            yield from swecontext.read(cases)
    elif path.is_dir():
        for chat, questions in beam.chats_in(path):
            with explained(f"{chat.parent}"):
                yield beam.read(list(_records(chat)), next(_records(questions), {}))
    else:
        records = _records(path)
        for number, record in enumerate(records, 1):
            with explained(f"{path}, user {number}"):
                yield _history(record, records)


def _history(record: Any, following: Iterator[Any]) -> History:
    """In some data sets a record is a question, and it takes many to make a user."""
    fields = record.keys() if isinstance(record, dict) else ()
    if "instructions" in fields and "context" in fields:
        return memorycode.read(record)
    if "sessions" in fields:
        return History.model_validate(record)
    if "conversation" in fields:
        return locomo.read(record)
    if "haystack_sessions" in fields:
        return longmemeval.read(record)
    if "paragraphs" in fields:
        return musique.read([record, *islice(following, musique.QUESTIONS_A_USER - 1)])
    if "requested_rewrite" in fields:
        return mquake.read([record, *islice(following, mquake.CASES_A_USER - 1)])
    raise ValueError(
        'expected an object with "sessions" and "questions", or LoCoMo, LongMemEval, MuSiQue, MQuAKE or MemoryCode '
        "(for BEAM or SWE-ContextBench, its folder)"
    )


def _records(path: Path) -> Iterator[Any]:
    """The JSON values of a file, one a line or in one array."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
        decoder, end = json.JSONDecoder(), 0
        while start := _VALUE_START.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            yield from value if isinstance(value, list) else [value]
    except UnicodeDecodeError as error:
        raise BenchError(
            f"{path} is not UTF-8 text. Save it as UTF-8, or end its name in .gz if it is gzip."
        ) from error
    except json.JSONDecodeError as error:
        raise BenchError(f"{path}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}).") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BenchError(f"{path} is not a whole gzip file.") from error
    except OSError as error:
        raise BenchError(f"{path} cannot be read ({error.strerror}).") from error


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turn a record of the wrong shape into one line that says where it is."""
    try:
        yield
    except ValidationError as error:
        problem = max(error.errors(), key=lambda found: len(found["loc"]))  # of a union, the branch that got furthest
        field = ".".join(str(step) for step in problem["loc"] if "[" not in str(step) and step != "str")
        reason = problem["msg"].removeprefix("Value error, ")
        raise BenchError(printable(f"{where}: {field}{': ' if field else ''}{reason}.", 400)) from error
    except KeyError as error:
        raise BenchError(printable(f"{where}: the field {error} is missing.", 400)) from error
    except (ValueError, RecursionError) as error:
        raise BenchError(printable(f"{where}: {error}.", 400)) from error
    except (TypeError, AttributeError) as error:
        raise BenchError(printable(f"{where}: a field is not of its published type ({error}).", 400)) from error
