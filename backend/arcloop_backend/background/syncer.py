"""The backend's thread that reads the projects again from Label Studio."""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from arcloop.errors import FormatError
from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_projects.intake.identity import check_exists, fetch_project
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store import projects
from arcloop_projects.store.records import Project

log = logging.getLogger(__name__)
# All in seconds.
_QUIET, _MAX_WAIT = 2.0, 30.0  # an import in many batches costs one reading, and steady work cannot put it off for good
_FIRST_RETRY, _WHOLE = 15.0, 86_400.0
_IDLE_INTERVALS = 12  # of `sync_seconds`, between readings of a project that shows no sign of a change
_COUNTS = "id,created_at,updated_at,task_number,total_annotations_number,total_predictions_number"


@dataclass
class _Plan:
    """Times are by `time.monotonic`."""

    project: Project
    is_active: bool = False  # whether it has been worked on since it was read
    counts: dict[str, Any] | None = None  # as Label Studio last listed them
    wanted: float | None = None  # since when an event has been asking for a reading
    soon: float = math.inf
    read: float = -math.inf
    read_whole: float = -math.inf
    failure: str | None = None
    n_failures: int = 0

    def due(self, interval: float) -> float:
        pause = _IDLE_INTERVALS * interval
        if self.failure:
            pause = min(pause, _FIRST_RETRY * 2 ** min(self.n_failures - 1, 20))
        return self.soon if self.project.replaced else min(self.soon, self.read + pause)


class Syncer:
    """Reads all of each project at start-up and once a day, and in between what has changed.

    Every `sync_seconds` it lists the projects, and reads those that were worked on or whose counts have changed.
    It reads one sooner if that is opened, or if an event asks for it.
    """

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)
        self._plans: dict[int, _Plan] = {}
        self._listed = -math.inf

    def tick(self) -> None:
        """Read the projects that are due."""
        self._watch.each(self._follow)
        self._plans = {key: plan for key, plan in self._plans.items() if key in self._watch.keys}
        unknown = [identity for identity in self._opened() if not self._wake(identity)]
        interval, moment = self.service.settings.sync_seconds, time.monotonic()
        must_list = bool(self._plans) and moment >= self._listed + interval
        is_due = must_list or unknown or any(plan.due(interval) <= moment for plan in self._plans.values())
        if is_due and (studio := studio_of(self.service.settings)):
            with studio:
                for identity in unknown:
                    self._register(studio, *identity)
                if must_list:
                    self._list(studio, moment)
                for plan in [plan for plan in self._plans.values() if plan.due(interval) <= moment]:
                    self._read(studio, plan)

    def _list(self, studio: LabelStudio, moment: float) -> None:
        """If Label Studio has stopped answering, or answers again, every project's counts differ."""
        self._listed = moment
        try:
            listed = {item["id"]: item for item in studio.projects(_COUNTS)}
        except LabelStudioError:
            listed = {}
        for plan in self._plans.values():
            counts = listed.get(plan.project.number)
            is_readable_again = counts and plan.project.sync_error and not plan.project.gone
            if (plan.is_active or counts != plan.counts or is_readable_again) and not plan.project.replaced:
                plan.soon = moment
            plan.counts = counts

    def _follow(self, project: Project) -> bool:
        plan = self._plans.setdefault(project.key, _Plan(project))
        plan.is_active |= project.revision != plan.project.revision
        if project.read_wanted and not project.archived:
            plan.wanted = plan.wanted or time.monotonic()
            plan.soon = min(time.monotonic() + _QUIET, plan.wanted + _MAX_WAIT)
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
            plan.soon = min(plan.soon, plan.read + _MAX_WAIT)
        return True

    def _register(self, studio: LabelStudio, number: int, created: int) -> None:
        """A project that was given this backend by hand, under Settings > Model."""
        with suppress(LabelStudioError, FormatError, projects.Erased):
            record = fetch_project(studio, number)
            if projects.is_same_creation(record.created, created):
                with self.service.database.write() as db:
                    projects.register(db, record)

    def _read(self, studio: LabelStudio, plan: _Plan) -> None:
        database, project, failure = self.service.database, plan.project, None
        whole = time.monotonic() - plan.read_whole > _WHOLE and not project.replaced
        plan.is_active, plan.wanted, plan.soon, plan.read = False, None, math.inf, time.monotonic()
        if project.read_wanted:
            with database.write() as db:
                projects.update(db, project.key, read_wanted=False)
        if project.archived:
            check_exists(database, studio, project)
        elif not (failure := try_sync(database, studio, project.number, whole=whole)) and whole:
            plan.read_whole = time.monotonic()
        if failure and failure != plan.failure:
            log.warning("Project %s could not be read again. %s", project.number, failure)
        plan.read, plan.failure, plan.n_failures = time.monotonic(), failure, plan.n_failures + 1 if failure else 0
