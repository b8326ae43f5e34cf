"""Child processes that end with their parent, even if it is killed outright.

The parent holds the writing end of the child's standard input, and the kernel closes it when the parent goes.
"""

import errno
import logging
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from arcloop.errors import ArcloopError
from arcloop.system.invocation import ThisProcess

_WATCH = "ARCLOOP_WATCH_PARENT"
_CGROUP = Path("/sys/fs/cgroup")
_GRACE_SECONDS = 10
_children: list[subprocess.Popen[bytes]] = []
_lock = threading.Lock()


def share_cores() -> tuple[int, int]:
    """Threads for a training job, and for the backend beside it. Threads that share a core wait on each other."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    training = max(1, min(cores - 1, 8))
    return training, max(1, cores - training)


def lower_priority(pid: int) -> None:
    """Have a process take a third of its present share of a busy core, where the system allows it."""
    with suppress(OSError):
        niceness = min(19, os.getpriority(os.PRIO_PROCESS, pid) + 5)
        os.setpriority(os.PRIO_PROCESS, pid, niceness)
        if os.getsid(pid) == pid:  # Linux shares the cores among sessions first, and each has a niceness of its own
            Path(f"/proc/{pid}/autogroup").write_text(str(niceness))


def free_memory() -> int:
    """The bytes that this process could still take: of the machine's, or of its container's limit if that is less."""
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no such file, or the limit is "max"
        limit, used = ((_CGROUP / name).read_text().split() for name in ("memory.max", "memory.stat"))
        free = min(free, int(limit[0]) - int(used[used.index("anon") + 1]))
    return free


def start_child(
    command: Sequence[str], environment: Mapping[str, str], log: IO[bytes] | None = None, *, replies: bool = False
) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C reaches only the parent, which then stops things in order.

    With `replies`, its standard output is a pipe to the parent.
    """
    output = subprocess.PIPE if replies else log
    with _lock:
        _children[:] = [child for child in _children if child.poll() is None]
        environment = {**environment, _WATCH: "1"}
        _children.append(
            subprocess.Popen(
                command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=log, start_new_session=True
            )
        )
        return _children[-1]


def kill_group(child: subprocess.Popen[bytes]) -> None:
    """Kill a child and all that it started, if they still run."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def end_children() -> None:
    """End them, newest first. For a process that is about to exit: it can start no more."""
    _lock.acquire()
    for child in reversed(_children):
        if child.poll() is None and child.stdin:
            child.stdin.close()
            try:
                child.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                kill_group(child)
                child.wait()


def when_parent_ends(action: Callable[[], object], hear: Callable[[bytes], object] = lambda _: None) -> None:
    """Until then, `hear` gets what the parent writes. Does nothing in a process that `start_child` did not start."""

    def wait() -> None:
        while message := os.read(0, 1024):
            hear(message)
        action()

    if os.environ.pop(_WATCH, None):
        threading.Thread(target=wait, daemon=True).start()


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    """A listening socket. If the port is taken, the error names the `flag` that chooses another."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ArcloopError(
                f"Port {port} is already in use. Stop what uses it, or choose another with {flag}."
            ) from error
        raise ArcloopError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


class _RunnableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ThisProcess.runnable(super().format(record))


def log_to_stderr() -> None:
    """Log Arcloop's own messages from INFO up, and other libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RunnableFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("", "_labelstudio", "_projects", "_trainer", "_backend", "_cli"):
        logging.getLogger(f"arcloop{package}").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
