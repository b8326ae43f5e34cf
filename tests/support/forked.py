"""Arcloop's commands in processes of their own, forked from one that has done the imports.

Importing torch is nearly all of a backend's start, and the tests start dozens. A worker's jobs start afresh, as does
all that `up`, the installed copies and the Compose files start, so a start from nothing is tested too.
"""

import gc
import multiprocessing
import multiprocessing.util
import os
import subprocess
import sys
import tempfile

import psutil

from arcloop_cli.up.supervisor import arcloop

_IMPORTED = ["arcloop_cli.main", "arcloop_backend.listener"]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(_IMPORTED)
multiprocessing.util.get_temp_dir()  # for the fork server's socket, before a test has moved TMPDIR


def _command(arguments, environment, stdin, logs):
    gc.freeze()  # a collection would copy the pages that it shares
    os.setsid()
    os.dup2(stdin.fileno(), 0)
    for stream, log in zip((1, 2), logs, strict=True):
        with open(log, "ab") as file:
            os.dup2(file.fileno(), stream)
    assert all(name in sys.modules for name in _IMPORTED), "the fork server passes over a module that it cannot import"
    inherited = psutil.Process().environ()
    set_by_imports = {name: value for name, value in os.environ.items() if inherited.get(name) != value}
    os.environ.clear()
    os.environ |= environment | set_by_imports | {"ARCLOOP_WATCH_PARENT": "1"}
    sys.argv, tempfile.tempdir = ["arcloop", *arguments], None
    sys.modules["arcloop_cli.main"].main()


class Forked:
    """As much of a `Popen` as the tests use. Like one from `start_child`, it ends when its `stdin` is closed."""

    def __init__(self, command, environment, output, errors):
        arguments = command[len(arcloop()) :]
        theirs, self.stdin = _context.Pipe(duplex=False)
        with theirs:
            given = (list(map(str, arguments)), dict(environment), theirs, (output, errors))
            self._process = _context.Process(target=_command, args=given, daemon=True)
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def kill(self):
        self._process.kill()

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("arcloop", timeout)
        return self.poll()
