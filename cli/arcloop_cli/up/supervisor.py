"""Keeping `up`'s processes running."""

import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
import psutil

from arcloop.errors import ArcloopError
from arcloop.system.processes import kill_group, start_child
from arcloop_cli.terminal import note, progress

_MAX_QUICK_ENDS, _STEADY_SECONDS, _START_SECONDS = 5, 60, 900
_N_QUOTED_LINES = 12


def arcloop(*arguments: object) -> list[str]:
    """The command line that runs one of our own commands with this Python."""
    return [sys.executable, "-P", "-m", "arcloop_cli", *map(str, arguments)]


def tethered(command: Sequence[object]) -> list[str]:
    """The command line that runs another program for only as long as this process lives."""
    return [sys.executable, "-P", "-m", "arcloop_cli.up.tether", *map(str, command)]


@cache
def _tls() -> ssl.SSLContext:
    """Shared, since loading the certificates for each question would take a tenth of a core from the starting part."""
    return httpx.create_ssl_context(trust_env=False)


def answers(url: str) -> bool:
    """Whether the server at this address says that it is healthy."""
    try:
        return httpx.get(f"{url}/health", timeout=2, trust_env=False, verify=_tls()).is_success
    except httpx.HTTPError:
        return False


def _ports_of(pid: int) -> set[int]:
    """Those on which a process or any that it started listens."""
    ports: set[int] = set()
    with suppress(psutil.NoSuchProcess):
        for process in (root := psutil.Process(pid), *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                ports.update(c.laddr[1] for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN)
    return ports


@dataclass
class Part:
    """One child process and its log. Making a part starts it."""

    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    log: Path
    port: int | None = None  # on which it serves, at 127.0.0.1
    n_quick_ends: int = 0

    def __post_init__(self) -> None:
        self.start()

    def start(self) -> None:
        """Start the process, or start it again after it has ended."""
        self.log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process: subprocess.Popen[bytes] = start_child(self.command, self.environment, log)
        self.started, self._has_port = time.monotonic(), False

    def failure(self, what: str) -> ArcloopError:
        """An error that says what the part did, and quotes the end of its log."""
        lines = self.log.read_text(errors="replace").splitlines()[-_N_QUOTED_LINES:]
        return ArcloopError("\n".join([f"{self.name} {what}. The end of {self.log}:", *lines]))

    def has_port(self) -> bool:
        """Whether it listens on its port yet. Raises if another program does, which may have come while it started."""
        if self.port and not self._has_port:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)):
                    return False
            if self.port not in _ports_of(self.process.pid):
                raise ArcloopError(
                    f"Another program answers on port {self.port}, where {self.name} should. "
                    "Stop it, or choose other ports with --port and --studio-port."
                )
            self._has_port = True
        return self._has_port

    def wait_until_serving(self) -> None:
        """Return once it answers on its port."""
        self.wait_until(lambda: self.has_port() and answers(f"http://127.0.0.1:{self.port}"))

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Return once `ready` says so. Raise if the process ends first, or takes too long."""
        with progress(f"Starting {self.name}"):
            while not ready():
                if self.process.poll() is not None or time.monotonic() - self.started > _START_SECONDS:
                    raise self.failure("did not start")
                time.sleep(0.2)


def supervise(parts: Sequence[Part]) -> None:
    """Restart whatever ends, later each time. Returns only by an exception."""
    while True:
        time.sleep(0.3)
        for part in parts:
            if part.process.poll() is not None:
                part.n_quick_ends = part.n_quick_ends + 1 if time.monotonic() - part.started < _STEADY_SECONDS else 1
                if part.n_quick_ends > _MAX_QUICK_ENDS:
                    raise part.failure("keeps ending")
                note(
                    f"{part.name} ended with status {part.process.returncode}, and is started again. See {part.log}.",
                    "yellow",
                )
                kill_group(part.process)
                time.sleep(2 ** (part.n_quick_ends - 1))
                part.start()
            part.has_port()
