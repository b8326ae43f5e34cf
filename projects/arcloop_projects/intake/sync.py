"""Reading a project again from Label Studio, which sends each event once and some changes never."""

from collections.abc import Callable, Iterable
from typing import Any

from arcloop.errors import FormatError
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_projects.intake.events import with_context
from arcloop_projects.intake.people import read_names
from arcloop_projects.store import corrections, people, projects, queries
from arcloop_projects.store.database import Database, in_chunks, now
from arcloop_projects.store.records import Project

Progress = Callable[[int, int], None]
_COMMIT_SLACK = 30.0  # seconds between a change's time stamp and its becoming visible, at most
_PAGE = 200


def _no_progress(done: int, total: int) -> None:
    pass


class _Reading:
    """One reading of one project. Nothing is set aside until all of it has succeeded."""

    def __init__(self, database: Database, studio: LabelStudio, project: Project) -> None:
        self.database, self.studio, self.project = database, studio, project
        self.listed: dict[int, list[int]] = {}  # from each task that was read to its annotations
        self.gone: set[int] = set()

    def take(self, page: Iterable[dict[str, Any]]) -> None:
        checked = [payloads.checked(payloads.AnnotatedTask, task) for task in page]
        tasks = [task.record() for task in checked]
        records = [annotation.record(task.id) for task in checked for annotation in task.annotations]
        with self.database.write() as db:
            corrections.put_tasks(db, self.project.key, tasks, seen=True)
            completed = with_context(db, self.project, records, just_made=False)
            corrections.put_annotations(db, self.project.key, completed, seen=True)
        self.listed |= {task.id: [annotation.id for annotation in task.annotations] for task in checked}

    def read_changes(self) -> bool:
        """Read the tasks that changed, and say whether that was all. A deleted task shows only in the totals."""
        for page, _ in self.studio.task_pages(self.project.number, since=self.project.read_until):
            self.take(page)
        self.set_aside()
        for _ in range(3):  # an annotator may submit between the two counts
            theirs = self.studio.totals(self.project.number)
            with self.database.read() as db:
                if theirs == (
                    queries.count_tasks(db, self.project.key),
                    queries.count_annotations(db, self.project.key),
                ):
                    return True
        return False

    def read_all(self, progress: Progress) -> None:
        with self.database.read() as db:
            known = queries.live_task_ids(db, self.project.key)
        self.listed = {}
        for page, total in self.studio.task_pages(self.project.number):
            self.take(page)
            progress(len(self.listed), total)
        for task in self.studio.tasks_by_id(self.project.number, known - self.listed.keys()):
            self.take([task])
        self.gone = known - self.listed.keys()
        self.set_aside()

    def set_aside(self) -> None:
        """In short transactions, so that no webhook waits for long."""
        for tasks in in_chunks(self.listed):
            present = [id_ for task in tasks for id_ in self.listed[task]]
            with self.database.write() as db:
                corrections.mark_missing(db, self.project.key, tasks, present, self.project.revision)
        for tasks in in_chunks(self.gone):
            with self.database.write() as db:
                corrections.mark_tasks_missing(db, self.project.key, tasks)

    def fetch_suggestions(self) -> None:
        """Copy the predictions that annotators began from, where they were not ours or predate our record."""
        with self.database.read() as db:
            lacking = queries.lacking_suggestions(db, self.project.key)
        for start in range(0, len(lacking), _PAGE):
            some = lacking[start : start + _PAGE]
            by_task = self.studio.predictions_of(self.project.number, {task for _, task, _ in some})
            by_id = {item["id"]: item for own in by_task.values() for item in own}
            suggestions = {
                annotation: {key: by_id.get(prediction, {}).get(key) for key in ("model_version", "result")}
                for annotation, _, prediction in some
            }
            with self.database.write() as db:
                corrections.put_suggestions(db, self.project.key, suggestions)


def sync(
    database: Database, studio: LabelStudio, number: int, progress: Progress = _no_progress, *, whole: bool = True
) -> Project:
    """Bring the store in line with Label Studio. Unless `whole`, read only what changed, if the totals then agree."""
    record = payloads.checked(payloads.Project, studio.project(number)).record()
    read_until = max(0.0, studio.clock - _COMMIT_SLACK)
    with database.write() as db:
        project = projects.register(db, record)
    reading = _Reading(database, studio, project)
    if whole or not project.read_until or not reading.read_changes():
        reading.read_all(progress)
    reading.fetch_suggestions()
    names = read_names(studio)
    with database.write() as db:
        people.put(db, project.key, names)
        projects.update(db, project.key, synced=now(db), sync_error=None, gone=False)
        projects.update(db, project.key, read_until=read_until, refresh_wanted=True)
        return projects.by_key(db, project.key)


def is_same_project(studio: LabelStudio, project: Project) -> bool:
    """False if Label Studio was reinstalled, and the number is now another project's."""
    created = payloads.checked(payloads.Project, studio.project(project.number)).record().created
    return not project.created or abs(created - project.created) <= 1


def read_task(database: Database, studio: LabelStudio, project: Project, task: int) -> None:
    """Bring one task and its annotations in line with Label Studio."""
    reading = _Reading(database, studio, project)
    reading.take(studio.tasks_by_id(project.number, [task]))
    reading.gone = {task} - reading.listed.keys()
    reading.set_aside()


def _is_deleted(studio: LabelStudio, number: int, error: Exception) -> bool:
    """A proxy may answer 404 too, so Label Studio must also list its projects without this one."""
    try:
        return getattr(error, "status", None) == 404 and all(item["id"] != number for item in studio.projects())
    except LabelStudioError:
        return False


def try_sync(
    database: Database, studio: LabelStudio, number: int, progress: Progress = _no_progress, *, whole: bool = True
) -> str | None:
    """Sync if possible. Otherwise record why not, and return that."""
    try:
        sync(database, studio, number, progress, whole=whole)
    except (LabelStudioError, FormatError) as error:
        gone = _is_deleted(studio, number, error)
        with database.write() as db:
            if project := projects.find(db, number):
                projects.update(db, project.key, sync_error=str(error), gone=gone)
        return str(error)
    return None
