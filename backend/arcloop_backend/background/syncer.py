"""The backend's thread that reads the projects again from Label Studio."""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass

from arcloop.errors import FormatError
from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_projects.intake.sync import look_for, project_there, try_sync
from arcloop_projects.store import projects
from arcloop_projects.store.records import Project

log = logging.getLogger(__name__)
# All in seconds.
_QUIET, _MAX_WAIT = 2.0, 30.0  # an import in many batches costs one reading, and steady work cannot put it off for good
_FIRST_RETRY, _WHOLE = 15.0, 86_400.0
# A project is read after a quarter of the time that it has lain idle, within these multiples of `sync_seconds`.
_IDLE_SHARE, _MAX_INTERVALS = 0.25, 12


@dataclass
class _Plan:
    """Times are by `time.monotonic`."""

    project: Project
    active: float  # when someone last worked on it
    wanted: float | None = None  # since when an event has been asking for a reading
    soon: float = math.inf
    read: float = -math.inf
    read_whole: float = -math.inf
    failure: str | None = None
    n_failures: int = 0

    def due(self, interval: float) -> float:
        if self.project.replaced:
            return self.soon
        pause = min(max(interval, _IDLE_SHARE * (self.read - self.active)), _MAX_INTERVALS * interval)
        if self.failure:
            pause = min(pause, _FIRST_RETRY * 2 ** min(self.n_failures - 1, 20))
        return min(self.soon, self.read + pause)


class Syncer:
    """Reads each project at start-up, then every `sync_seconds`, and sooner if it is opened or an event asks for it.

    It reads all of a project at start-up and once a day, and otherwise what has changed.
    """

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)
        self._plans: dict[int, _Plan] = {}

    def tick(self) -> None:
        """Read the projects that are due."""
        self._watch.each(self._follow)
        self._plans = {key: plan for key, plan in self._plans.items() if key in self._watch.keys}
        unknown = [identity for identity in self._opened() if not self._wake(identity)]
        settings, moment = self.service.settings, time.monotonic()
        due = [plan for plan in self._plans.values() if plan.due(settings.sync_seconds) <= moment]
        if (due or unknown) and (studio := studio_of(settings)):
            with studio:
                for identity in unknown:
                    self._register(studio, *identity)
                for plan in due:
                    self._read(studio, plan)

    def _follow(self, project: Project) -> bool:
        moment = time.monotonic()
        plan = self._plans.setdefault(project.key, _Plan(project, active=moment))
        if (project.revision, project.n_tasks) != (plan.project.revision, plan.project.n_tasks):
            plan.active = moment
        if project.read_wanted and not project.archived:
            plan.wanted = plan.wanted or moment
            plan.soon = min(moment + _QUIET, plan.wanted + _MAX_WAIT)
        plan.project = project
        return True

    def _opened(self) -> list[tuple[int, int]]:
        return [self.service.opened.pop() for _ in range(len(self.service.opened))]

    def _wake(self, identity: tuple[int, int]) -> bool:
        """Someone has the project open, perhaps just after a restore. False if it is new to the store."""
        with self.service.database.read() as db:
            if not (project := projects.find(db, *identity)):
                return projects.was_erased(db, *identity)
        if plan := self._plans.get(project.key):
            plan.active, plan.soon = time.monotonic(), min(plan.soon, plan.read + _MAX_WAIT)
        return True

    def _register(self, studio: LabelStudio, number: int, created: int) -> None:
        """A project that was given this backend by hand, under Settings > Model."""
        with suppress(LabelStudioError, FormatError, projects.Erased):
            record = project_there(studio, number)
            if projects.is_same_birth(record.created, created):
                with self.service.database.write() as db:
                    projects.register(db, record)

    def _read(self, studio: LabelStudio, plan: _Plan) -> None:
        database, project, failure = self.service.database, plan.project, None
        whole = time.monotonic() - plan.read_whole > _WHOLE and not project.replaced
        plan.wanted, plan.soon, plan.read = None, math.inf, time.monotonic()
        if project.read_wanted:
            with database.write() as db:
                projects.update(db, project.key, read_wanted=False)
        if project.archived:
            look_for(database, studio, project)
        elif not (failure := try_sync(database, studio, project.number, whole=whole)) and whole:
            plan.read_whole = time.monotonic()
        if failure and failure != plan.failure:
            log.warning("Project %s could not be read again. %s", project.number, failure)
        plan.read, plan.failure, plan.n_failures = time.monotonic(), failure, plan.n_failures + 1 if failure else 0
