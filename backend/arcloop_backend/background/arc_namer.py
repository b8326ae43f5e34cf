"""The backend's thread for `name_arcs`: it follows each project's changes, and names what was drawn."""

import time
from dataclasses import dataclass, field
from functools import partial

from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_labelstudio.client import LabelStudioError, studio_of
from arcloop_projects.config import config_of
from arcloop_projects.store import queries
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served
from arcloop_projects.suggesting.naming import name_in_store, send_names

_RETRY_SECONDS, _DRAFT_SECONDS, _BATCH = 15.0, 60.0, 20


@dataclass
class _Progress:
    version: str
    revision: int = 0
    unsent: set[int] = field(default_factory=set)  # tasks whose names Label Studio may lack
    drafted: set[int] = field(default_factory=set)  # the same, but someone is editing them
    not_before: float = 0.0
    drafts_checked: float = 0.0


class ArcNamer:
    """After a start or a promotion it looks at every annotation again, so nothing depends on its own memory."""

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)
        self._progress: dict[int, _Progress] = {}

    def tick(self) -> None:
        """One round over the projects that have changed."""
        self._watch.each(self._name)

    def _name(self, project: Project) -> bool:
        """False while names are waiting to be sent."""
        if project.replaced or not (
            project.label_config and self.service.settings.for_project(project.settings).name_arcs
        ):
            return True
        service, config = self.service, config_of(project)
        with service.database.read() as db:
            serving = served(db, service.settings, project, config)
        progress = self._progress.get(project.key)
        if progress is None or progress.version != serving.version:
            progress = self._progress[project.key] = _Progress(serving.version)

        if progress.revision < project.revision:
            with service.database.read() as db:
                changed = queries.changed_tasks(db, project.key, progress.revision)
            name_arcs = partial(service.name_arcs, serving)
            guessed = name_in_store(service.database, project, config, changed, name_arcs, serving.version)
            progress.revision = project.revision
            progress.unsent.update(annotation.task for annotation in guessed)
        if progress.drafted and time.monotonic() - progress.drafts_checked > _DRAFT_SECONDS:
            progress.unsent |= progress.drafted
            progress.drafted, progress.drafts_checked = set(), time.monotonic()
        if progress.unsent and time.monotonic() >= progress.not_before:
            self._send(project, progress)
        return not (progress.unsent or progress.drafted)

    def _send(self, project: Project, progress: _Progress) -> None:
        if not (studio := studio_of(self.service.settings)):
            progress.unsent.clear()
            return
        with studio:
            for task in sorted(progress.unsent, reverse=True)[:_BATCH]:
                with self.service.database.read() as db:
                    annotations = queries.annotations_by_task(db, project.key, [task]).get(task, [])
                try:
                    for annotation in (annotation for annotation in annotations if annotation.guesses):
                        if not send_names(studio, annotation):
                            progress.drafted.add(task)
                except LabelStudioError as error:
                    progress.not_before = time.monotonic() + _RETRY_SECONDS
                    if error.status == 400:  # it will refuse this one again
                        progress.unsent.discard(task)
                    raise
                progress.unsent.discard(task)
