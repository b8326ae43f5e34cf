"""The backend's threads for the lead: counting corrections, giving tasks to two annotators, and removing leftovers."""

import time

from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects import folders, retiring
from arcloop_projects.review import doubling
from arcloop_projects.review.counting import catch_up, is_current
from arcloop_projects.store import ledger
from arcloop_projects.store.records import Project

_SLICE_SECONDS = 3.0  # then the next project has its turn
_RETRY_SECONDS = 15.0
# Writers wait while the store is rewritten. If that takes over a second, it gets no more than this share of the time.
_SCRUB_SHARE = 0.05


class LedgerUpdater:
    """It counts corrections as they come, so that a page finds little left to do."""

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)

    def tick(self) -> None:
        """One round over the projects that have changed."""
        self._watch.each(self._count)

    def _count(self, project: Project) -> bool:
        database, settings = self.service.database, self.service.settings
        catch_up(database, settings, project.key, seconds=_SLICE_SECONDS)
        with database.read() as db:
            return is_current(settings, project, ledger.of(db, project.key))


class OverlapAssigner:
    """It carries out `double_share`. Several backends would choose the same tasks."""

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)
        self._not_before: dict[int, float] = {}

    def tick(self) -> None:
        """Do a slice of each draw that is due."""
        self._watch.each(self._draw)

    def _draw(self, project: Project) -> bool:
        settings = self.service.settings
        if not doubling.is_due(settings, project):
            return True
        if self._not_before.get(project.key, 0) <= time.monotonic() and (studio := studio_of(settings)):
            with studio:
                if not doubling.draw(self.service.database, studio, settings, project):
                    self._not_before[project.key] = time.monotonic() + _RETRY_SECONDS
        return False


class Sweeper:
    """It removes the texts that deletions, ended runs and killed processes have left on disk."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._next_scrub = 0.0

    def tick(self) -> None:
        """One round."""
        database, settings = self.service.database, self.service.settings
        folders.sweep_leftovers(database, settings)
        if (started := time.monotonic()) >= self._next_scrub:
            try:
                retiring.scrub(database, settings)
            finally:
                self._next_scrub = started + (time.monotonic() - started - 1) / _SCRUB_SHARE
