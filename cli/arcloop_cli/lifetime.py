"""Ending a command cleanly."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from arcloop.system.files import scratch_folder
from arcloop.system.processes import end_children, when_parent_ends

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupt(*_: object) -> None:
    for number in _SIGNALS:  # a second Ctrl-C must not cut the tidying short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def tidy_when_terminated() -> Iterator[None]:
    """SIGTERM and a closed terminal unwind the block as Ctrl-C does, so that no half-written output stays."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _SIGNALS[1:] if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def own_temporary_folder() -> Iterator[None]:
    """Libraries put texts in temporary files, as openpyxl does a sheet's. In this folder they go even after SIGKILL."""
    with scratch_folder() as folder:
        former, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = former


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C, SIGTERM, a closed terminal and the parent's death all end the block, and then its children."""
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, _interrupt)
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        end_children()
