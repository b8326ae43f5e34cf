"""One function in several processes, each on one core. They end with their parent, even if it is killed outright."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from arcloop.errors import ArcloopError

Result = TypeVar("Result")


class Submit(Protocol):
    """Starts a call. The function must be one that a module names."""

    def __call__(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:
        """The call's result, now or later."""


def at_once(function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:
    """The `Submit` that works in this process."""
    done = Future[Result]()
    done.set_result(function(*arguments))
    return done


def _start(thresholds: tuple[int, int, int]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    gc.set_threshold(*thresholds)


@contextmanager
def workers(count: int) -> Iterator[Submit]:
    """Calls that are still under way when the block ends are given up."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (gc.get_threshold(),))
    try:
        yield pool.submit
    except BrokenProcessPool as error:
        raise ArcloopError("A worker was killed, most likely for lack of memory. Give fewer --workers.") from error
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)
