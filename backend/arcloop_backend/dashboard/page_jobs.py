"""Work that may take minutes, done in the background for a page: reading a project, and packing a download."""

import secrets
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from arcloop_backend.protocol import Busy
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects.corpora.exporting import ExportOptions
from arcloop_projects.corpora.packing import pack, pack_model
from arcloop_projects.intake.identity import check_exists
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store.records import Project

Result = TypeVar("Result")
_STALE_SECONDS, _LOOK_SECONDS, _GLANCE_SECONDS = 60.0, 5.0, 0.3
_MAX_WAITING = 4


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """In a daemon thread: an executor's would keep the backend from stopping."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="page job", daemon=True).start()
    return future


class ProjectJobs(Generic[Result]):
    """One kind of work, of which each project has at most one under way."""

    def __init__(self) -> None:
        self._latest: dict[int, Future[Result]] = {}
        self._lock = threading.Lock()

    def run(self, project: Project, work: Callable[[], Result], seconds: float) -> None:
        """Begin the work or join that under way, and wait for it up to `seconds`."""
        with self._lock:
            if not self.is_running(project):
                self._latest[project.key] = _in_background(work)
        wait([self._latest[project.key]], seconds)

    def latest(self, project: Project) -> Future[Result] | None:
        """The project's last job, ended or not."""
        return self._latest.get(project.key)

    def is_running(self, project: Project) -> bool:
        """Whether the project has one under way."""
        return project.key in self._latest and not self._latest[project.key].done()


class SyncJobs(ProjectJobs[None]):
    """Reading what has changed in Label Studio because the lead is looking."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self._tried: dict[int, float] = {}

    def read(self, project: Project, seconds: float, *, tasks: bool = True) -> None:
        """Without `tasks`, it only asks whether the project is still there."""

        def work() -> None:
            if studio := studio_of(self.service.settings):
                with studio:
                    if tasks:
                        try_sync(self.service.database, studio, project.number, whole=False)
                    else:
                        check_exists(self.service.database, studio, project)

        self._tried[project.key] = time.time()
        self.run(project, work, seconds)

    def read_if_stale(self, project: Project) -> None:
        """So that a page which is opened soon tells of a Label Studio that is down, or of a deleted project."""
        tried = self._tried.get(project.key, 0)
        if project.archived:
            if time.time() - tried > _LOOK_SECONDS and not self.is_running(project):
                self.read(project, _GLANCE_SECONDS, tasks=False)
        elif time.time() - max(tried, project.synced or 0) > _STALE_SECONDS and not self.is_running(project):
            self.read(project, _GLANCE_SECONDS)


@dataclass(frozen=True)
class Download:
    """An export that is being packed, or that waits on disk."""

    wanted: tuple[int, object]  # a project's key, and what of it
    file: Future[Path]
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class DownloadJobs:
    """They are packed one at a time, and only the last few of each project are kept."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._known: list[Download] = []
        self._lock, self._packing = threading.Lock(), threading.Lock()

    def begin(self, project: Project, format_: str, options: ExportOptions) -> Download:
        """Of the corpus."""
        own = (self.service.database, self.service.settings, project)
        return self._begin(project, (format_, options), lambda: pack(*own, format_, options))

    def begin_model(self, project: Project) -> Download:
        """Of the served model."""
        return self._begin(project, "model", lambda: pack_model(self.service.database, self.service.settings, project))

    def _begin(self, project: Project, what: object, packed: Callable[[], Path]) -> Download:
        """A second click on the button joins the download that the first began."""

        def work() -> Path:
            with self._packing:
                self._forget_finished(project.key)
                return packed()

        with self._lock:
            waiting = [download for download in self._known if not download.file.done()]
            if same := [download for download in waiting if download.wanted == (project.key, what)]:
                return same[0]
            if len(waiting) >= _MAX_WAITING:
                raise Busy(f"{len(waiting)} downloads are being packed already. Try again when they are done.")
            self._known.append(Download((project.key, what), _in_background(work)))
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
