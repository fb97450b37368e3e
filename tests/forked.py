"""The `minutebook` command in a process of its own, forked from one that has imported it, which saves seconds.

So PYTHONPATH can add modules to a fork, and cannot replace any.
"""

import multiprocessing
import os
import sys
import time

from minutebook_server.cli import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


def can_fork(env):
    """Not with a variable that is read before the command runs."""
    return not any(name.startswith("HF_") for name in env)


class Forked:
    """What the tests use of `subprocess.Popen`, with stdout piped and stderr in the file `log`."""

    def __init__(self, words, env, log):
        reader, writer = _CONTEXT.Pipe(duplex=False)
        with reader, writer:
            self._process = _CONTEXT.Process(target=_run, args=(list(map(str, words)), env, writer, log))
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()))
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.wait()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, "it did not end"
        return self.poll()


def _run(words, env, stdout, log):
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    with stdout, log.open("w") as stderr:
        os.dup2(stdout.fileno(), 1)
        os.dup2(stderr.fileno(), 2)
    sys.exit(main(words))
