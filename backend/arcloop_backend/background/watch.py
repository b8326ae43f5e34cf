"""Finding the projects that have changed, so that an idle project costs a thread next to nothing."""

from collections.abc import Callable

from arcloop.settings import Settings
from arcloop_backend.service import Service
from arcloop_projects.store import projects
from arcloop_projects.store.records import Project


class Watch:
    """One thread's view of the projects. At first, and when the settings change, all of them count as changed."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.keys: set[int] = set()  # of the projects that there were at the last look
        self._seen: dict[int, int] = {}
        self._settings: Settings | None = None

    def changed(self) -> list[Project]:
        """The projects that have changed since they were last `done`."""
        if self._settings is not (settings := self.service.settings):
            self._settings, self._seen = settings, {}
        with self.service.database.read() as db:
            counts = projects.update_counts(db)
            self.keys = set(counts)
            return projects.by_keys(db, (key for key, count in counts.items() if self._seen.get(key) != count))

    def done(self, project: Project) -> None:
        """Leave the project out until it changes again."""
        self._seen[project.key] = project.n_updates

    def each(self, work: Callable[[Project], bool]) -> None:
        """Work on each changed project. It is done if `work` says so, and one that fails holds up no other."""
        failures = []
        for project in self.changed():
            try:
                if work(project):
                    self.done(project)
            except projects.NoSuchProject:
                continue
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]
