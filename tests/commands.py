"""The `minutebook` command, run in this process, which saves the seconds that its imports take."""

import io
import json
import signal
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

from minutebook_server.cli import main


def attempt(*words):
    out, err, handler = io.StringIO(), io.StringIO(), signal.getsignal(signal.SIGTERM)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main(list(map(str, words)))
        except SystemExit as refused:
            status = refused.code
        finally:
            signal.signal(signal.SIGTERM, handler)
    return CompletedProcess(words, status, out.getvalue(), err.getvalue())


def output(*words):
    result = attempt(*words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def records(*words):
    return [json.loads(line) for line in output(*words).splitlines()]


def refusal(*words):
    result = attempt(*words)
    assert result.returncode != 0, result.stdout
    return result.stderr.splitlines()[-1]
