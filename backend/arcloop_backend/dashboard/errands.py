"""Work that may take minutes, done beside the request that asked for it: reading a project, and packing a download."""

import secrets
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from arcloop_backend.protocol import Busy
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects.corpora.exporting import ExportOptions
from arcloop_projects.corpora.packing import pack
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store.records import Project

Result = TypeVar("Result")
_STALE_SECONDS, _GLANCE_SECONDS = 60.0, 0.3
_MAX_WAITING = 4


def _beside(work: Callable[[], Result]) -> Future[Result]:
    """In a daemon thread: an executor's would keep the backend from stopping."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="errand", daemon=True).start()
    return future


class Readings:
    """Reading what has changed in Label Studio because the lead is looking. At most one reading for each project."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._latest: dict[int, tuple[float, Future[None]]] = {}
        self._lock = threading.Lock()

    def read(self, project: Project, seconds: float) -> None:
        """Begin a reading or join the one under way, and wait for it up to `seconds`."""

        def work() -> None:
            if studio := studio_of(self.service.settings):
                with studio:
                    try_sync(self.service.database, studio, project.number, whole=False)

        with self._lock:
            if not self.is_reading(project):
                self._latest[project.key] = time.time(), _beside(work)
        wait([self._latest[project.key][1]], seconds)

    def read_if_stale(self, project: Project) -> None:
        """So that a page which is opened soon tells of a Label Studio that is down, or of a deleted project."""
        tried = max(project.synced or 0, self._latest[project.key][0] if project.key in self._latest else 0)
        if time.time() - tried > _STALE_SECONDS and not (project.archived or self.is_reading(project)):
            self.read(project, _GLANCE_SECONDS)

    def is_reading(self, project: Project) -> bool:
        """Whether a reading that a page began is under way."""
        return project.key in self._latest and not self._latest[project.key][1].done()


@dataclass(frozen=True)
class Download:
    """An export that is being packed, or that waits on disk."""

    wanted: tuple[int, str, ExportOptions]  # a project's key, a format, and the rest
    file: Future[Path]
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Downloads:
    """They are packed one at a time, and only the last few of each project are kept."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._known: list[Download] = []
        self._lock, self._packing = threading.Lock(), threading.Lock()

    def begin(self, project: Project, format_: str, options: ExportOptions) -> Download:
        """A second click on the button joins the download that the first began."""

        def work() -> Path:
            with self._packing:
                self._forget_finished(project.key)
                return pack(self.service.database, self.service.settings, project, format_, options)

        with self._lock:
            waiting = [download for download in self._known if not download.file.done()]
            if same := [download for download in waiting if download.wanted == (project.key, format_, options)]:
                return same[0]
            if len(waiting) >= _MAX_WAITING:
                raise Busy(f"{len(waiting)} downloads are being packed already. Try again when they are done.")
            self._known.append(Download((project.key, format_, options), _beside(work)))
            return self._known[-1]

    def _forget_finished(self, key: int) -> None:
        with self._lock:
            finished = [download for download in self._known if download.wanted[0] == key and download.file.done()]
            for download in finished[:-_MAX_WAITING]:
                self._known.remove(download)
                if not download.file.exception():
                    shutil.rmtree(download.file.result().parent, ignore_errors=True)

    def find(self, project: Project, id_: str) -> Download | None:
        """One of this project's, if it is still known."""
        with self._lock:
            return next((found for found in self._known if (found.wanted[0], found.id) == (project.key, id_)), None)
