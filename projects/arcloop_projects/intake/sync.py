"""Reading a project again from Label Studio, which sends each event once and some changes never."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import FormatError
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_projects.intake.events import with_context
from arcloop_projects.intake.identity import NumberTaken, fetch_project, record_failure, require_same_project
from arcloop_projects.intake.people import read_people
from arcloop_projects.store import corrections, lost, people, projects, queries
from arcloop_projects.store.database import Database, in_chunks, now
from arcloop_projects.store.queries import Stamp, Stamps
from arcloop_projects.store.records import Project
from arcloop_projects.store.tables import LIVE

Progress = Callable[[int, int], None]
_COMMIT_SLACK = 30.0  # seconds between a change's time stamp and its becoming visible, at most
_ROUNDING = 0.001  # seconds
_PAGE = 200
_ATTEMPTS = 3  # at a comparison that an annotator's Submit may spoil


def no_progress(done: int, total: int) -> None:
    """For a caller that shows none."""


def _undoes(record: TaskRecord | AnnotationRecord | None, stored: Stamp) -> bool:
    if record is None:
        return stored.state == LIVE
    return stored.state != LIVE or corrections.is_another(record, stored) or record.updated < stored.updated


def _contradicts(task: payloads.AnnotatedTask | None, stored: Stamps | None) -> bool:
    """Whether Label Studio lacks something of the task that the store has, or has what the store thought gone."""
    if stored is None:
        return False
    listed = {annotation.id: annotation.record(task.id) for annotation in task.annotations} if task else {}
    return _undoes(task.record() if task else None, stored.task) or any(
        _undoes(listed.get(id_), stamp) for id_, stamp in stored.annotations.items()
    )


def _checked(page: Iterable[dict[str, Any]]) -> list[payloads.AnnotatedTask]:
    return [payloads.checked(payloads.AnnotatedTask, task) for task in page]


class _Sync:
    """One reading of one project.

    A page may be older than an event that came while it was on its way. So where a page contradicts the store, its
    task is only `doubtful`, until `confirm` has asked for that task again.
    """

    def __init__(self, database: Database, studio: LabelStudio, project: Project) -> None:
        self.database, self.studio, self.project, self.key = database, studio, project, project.key
        self.listed: set[int] = set()
        self.doubtful: set[int] = set()
        self.n_predictions = project.n_predictions

    @contextmanager
    def storing(self) -> Iterator[Connection]:
        """To store what was just read, unless a restore has meanwhile given the number to another project."""
        require_same_project(self.studio, self.project)
        with self.database.write() as db:
            projects.by_key(db, self.key)  # it raises if the project has been erased
            yield db

    def _put(self, db: Connection, tasks: Sequence[payloads.AnnotatedTask], *, confirmed: bool) -> set[int]:
        corrections.put_tasks(db, self.key, [task.record() for task in tasks], confirmed=confirmed)
        records = [annotation.record(task.id) for task in tasks for annotation in task.annotations]
        completed = with_context(db, self.project, records, just_made=False)
        return corrections.put_annotations(db, self.key, completed, confirmed=confirmed)

    def take(self, page: Iterable[dict[str, Any]]) -> None:
        tasks = _checked(page)
        with self.storing() as db:
            stored = queries.stamps(db, self.key, (task.id for task in tasks))
            self.doubtful.update(task.id for task in tasks if _contradicts(task, stored.get(task.id)))
            self.doubtful |= self._put(db, [task for task in tasks if task.id not in self.doubtful], confirmed=False)
        self.listed.update(task.id for task in tasks)

    def confirm(self, ids: Collection[int]) -> None:
        """Make these tasks just as Label Studio has them. In short transactions, so that no webhook waits for long."""
        for chunk in in_chunks(sorted(ids)):
            for _ in range(_ATTEMPTS):
                if not (chunk := self._confirm_once(chunk)):
                    break
            else:
                raise LabelStudioError(f"Task {chunk[0]} kept changing while it was read. Try again in a moment.", 200)
        self.listed.update(ids)

    def _confirm_once(self, ids: Sequence[int]) -> list[int]:
        """Returns those that an event changed meanwhile."""
        with self.database.read() as db:
            before = queries.stamps(db, self.key, ids)
        found = {task.id: task for task in _checked(self.studio.tasks_by_id(self.project.number, ids))}
        with self.storing() as db:
            stored = queries.stamps(db, self.key, ids)
            steady = [id_ for id_ in ids if stored.get(id_) == before.get(id_)]
            present = [found[id_] for id_ in steady if id_ in found]
            if any(_contradicts(found.get(id_), stored.get(id_)) for id_ in steady):
                projects.update(db, self.key, read_until=0)
            listed = {a.id: a.record(task.id) for task in present for a in task.annotations}
            own = (item for id_ in steady if id_ in stored for item in stored[id_].annotations.items())
            corrections.mark_missing(db, self.key, [id_ for id_, stamp in own if _undoes(listed.get(id_), stamp)])
            corrections.mark_tasks_missing(db, self.key, [id_ for id_ in steady if id_ not in found])
            self._put(db, present, confirmed=True)
        return sorted(set(ids) - set(steady))

    def read_changes(self) -> bool:
        """Read the tasks that changed, and say whether that was all.

        It begins with the last change that the store knew before. If that is undone, Label Studio was restored.
        """
        with self.database.read() as db:
            since = queries.last_update(db, self.key, before=self.project.read_until)
            expected = queries.updated_task_ids(db, self.key, since) if since else set()
            drawn = queries.drawn_task_id(db, self.key) if self.project.doubling else None
        for page, _ in self.studio.task_pages(self.project.number, since=max(0, since - _ROUNDING)):
            self.take(page)
        self.confirm(self.doubtful | ({*expected, *([] if drawn is None else [drawn])} - self.listed))
        for _ in range(_ATTEMPTS):  # a deleted task shows only in the totals
            *theirs, self.n_predictions = self.studio.totals(self.project.number)
            with self.database.read() as db:
                if not projects.by_key(db, self.key).read_until:
                    return False
                if theirs == [queries.count_tasks(db, self.key), queries.count_annotations(db, self.key)]:
                    return True
        return False

    def read_all(self, progress: Progress) -> None:
        with self.database.write() as db:
            projects.update(db, self.key, read_until=0, refresh_wanted=True)
        with self.database.read() as db:
            known = queries.live_task_ids(db, self.key)
        self.listed, self.doubtful = set(), set()
        for page, total in self.studio.task_pages(self.project.number):
            self.take(page)
            progress(len(self.listed), total)
        self.confirm(self.doubtful | (known - self.listed))

    def reclaim(self) -> None:
        with self.database.read() as db:
            if not lost.count(db, self.key):
                return
        for tasks in in_chunks(self.listed):
            with self.database.write() as db:
                corrections.reclaim(db, self.key, tasks)

    def fetch_suggestions(self) -> None:
        """Copy the predictions that annotators began from, where they were not ours or predate our record."""
        with self.database.read() as db:
            lacking = queries.lacking_suggestions(db, self.key)
        for start in range(0, len(lacking), _PAGE):
            some = lacking[start : start + _PAGE]
            by_task = self.studio.predictions_of(self.project.number, {task for _, task, _ in some})
            by_id = {item["id"]: item for own in by_task.values() for item in own}
            suggestions = {
                annotation: {key: by_id.get(prediction, {}).get(key) for key in ("model_version", "result")}
                for annotation, _, prediction in some
            }
            with self.storing() as db:
                corrections.put_suggestions(db, self.key, suggestions)


def _identify(database: Database, studio: LabelStudio, number: int, *, may_be_new: bool) -> Project:
    """The stored project that Label Studio has under this number, with the title and the config that it has there."""
    with database.read() as db:
        before = projects.find(db, number)
    record = fetch_project(studio, number)
    with database.write() as db:
        if not may_be_new and not projects.find(db, number, record.created):
            raise NumberTaken(number) if projects.find(db, number) else projects.NoSuchProject(f"No project {number}.")
        project = projects.register(db, record)
        if before and (before.key, before.updated) == (project.key, project.updated):  # no event came meanwhile
            projects.reconfigure(db, project, record, since=studio.clock)
        projects.reinstate(db, project)
        return projects.by_key(db, project.key)


def _read(database: Database, studio: LabelStudio, project: Project, progress: Progress, *, whole: bool) -> Project:
    read_until = max(0.0, studio.clock - _COMMIT_SLACK)
    reading = _Sync(database, studio, project)
    if whole := whole or not project.read_until or not reading.read_changes():
        reading.read_all(progress)
    reading.reclaim()
    reading.fetch_suggestions()
    found = read_people(studio)
    with reading.storing() as db:
        current = projects.by_key(db, project.key)
        people.put(db, project.key, found)
        values: dict[str, Any] = {"synced": now(db), "sync_error": None, "gone": False}
        if whole or current.read_until:  # or else an event has just shown that a whole reading is needed
            values["read_until"] = read_until
        if whole or project.sync_error or reading.n_predictions != project.n_predictions:
            values |= {"n_predictions": reading.n_predictions, "refresh_wanted": True}
        projects.update(db, project.key, **values)
        return projects.by_key(db, project.key)


def sync(
    database: Database, studio: LabelStudio, number: int, progress: Progress = no_progress, *, whole: bool = True
) -> Project:
    """Bring the store in line with Label Studio. Unless `whole`, read only what changed, if nothing else is amiss.

    This adds a project that the store lacks, unless it was erased. So it is for a project that a person has chosen.
    """
    return _read(database, studio, _identify(database, studio, number, may_be_new=True), progress, whole=whole)


def read_tasks(database: Database, studio: LabelStudio, project: Project, ids: Collection[int]) -> None:
    """Bring these tasks and their annotations in line with Label Studio."""
    reading = _Sync(database, studio, project)
    reading.confirm(ids)
    reading.reclaim()


def try_sync(
    database: Database, studio: LabelStudio, number: int, progress: Progress = no_progress, *, whole: bool = True
) -> str | None:
    """Sync a project that the store has, if possible. Otherwise record why not, and return that."""
    try:
        _read(database, studio, _identify(database, studio, number, may_be_new=False), progress, whole=whole)
    except projects.NoSuchProject as error:
        return str(error)
    except (LabelStudioError, FormatError) as error:
        record_failure(database, studio, number, error)
        return str(error)
    return None
