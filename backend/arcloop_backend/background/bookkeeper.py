"""The backend's threads for the lead: keeping the figures up to date, and giving tasks to two annotators."""

import time

from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects.corpora.packing import sweep_downloads
from arcloop_projects.retiring import sweep_erased
from arcloop_projects.review import doubling
from arcloop_projects.review.counting import catch_up
from arcloop_projects.store import projects

_SLICE_SECONDS = 3.0  # then the next project has its turn
_SWEEP_SECONDS, _RETRY_SECONDS = 10.0, 15.0


class Bookkeeper:
    """It counts corrections as they come, so that a page finds little left to do."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._next_sweep = 0.0

    def tick(self) -> None:
        """One round over the projects."""
        database, settings = self.service.database, self.service.settings
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            sweep_erased(database, settings)
            sweep_downloads(settings)
        with database.read() as db:
            known = projects.all_projects(db)
        for project in known:
            catch_up(database, settings, project.key, seconds=_SLICE_SECONDS)


class Doubler:
    """It carries out `double_share`. Several backends would choose the same tasks."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._not_before: dict[int, float] = {}

    def tick(self) -> None:
        """Do a slice of each draw that is due."""
        database, settings = self.service.database, self.service.settings
        with database.read() as db:
            due = [project for project in projects.all_projects(db) if doubling.is_due(settings, project)]
        for project in due:
            if self._not_before.get(project.key, 0) <= time.monotonic() and (studio := studio_of(settings)):
                with studio:
                    if not doubling.draw(database, studio, settings, project):
                        self._not_before[project.key] = time.monotonic() + _RETRY_SECONDS
