"""Getting corrections into the store: from a webhook, and by reading the whole project again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from arcloop.errors import FormatError
from arcloop.store import corrections, projects, runs
from arcloop.store.database import Database, now
from arcloop.store.records import AnnotationRecord, Project
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config.reader import read_config

_ANNOTATED = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED")
_KNOWN = (*_ANNOTATED, "ANNOTATIONS_DELETED", "TASKS_CREATED", "TASKS_DELETED", "PROJECT_UPDATED", "START_TRAINING")


def _with_offered(records: Sequence[AnnotationRecord], label_config: str) -> list[AnnotationRecord]:
    try:
        offered = sorted(read_config(label_config).names)
    except FormatError:
        offered = None  # the correction is kept all the same
    return [replace(record, offered=offered) for record in records]


def _annotation_records(event: payloads.Event) -> list[AnnotationRecord]:
    if not event.annotation:
        raise FormatError(f"annotation: {event.action} needs one. Turn on Send Payload for the webhook.")
    records = []
    for annotation in event.annotation:
        task = annotation.task if annotation.task is not None else event.task[0].id if len(event.task) == 1 else None
        if task is None:
            raise FormatError(f"annotation.task: annotation {annotation.id} does not name its task.")
        records.append(annotation.record(task, in_bulk=event.action == "ANNOTATIONS_CREATED"))
    return records


def take_event(database: Database, event: payloads.Event) -> Project | None:
    """Commit what the event says. An action that is none of ours is passed over, and gives None."""
    if event.action not in _KNOWN:
        return None
    if event.project is None:
        raise FormatError(f"project: {event.action} needs one. Turn on Send Payload for the webhook.")
    records = _annotation_records(event) if event.action in _ANNOTATED else []
    with database.write() as db:
        project = projects.register(db, event.project.record())
        if event.action == "TASKS_DELETED":
            corrections.delete_tasks(db, project.key, [task.id for task in event.tasks])
        elif event.action == "ANNOTATIONS_DELETED":
            corrections.delete_annotations(db, project.key, [annotation.id for annotation in event.annotations])
        elif event.action == "START_TRAINING":
            runs.request_run(db, project.key, "Start Training")
        else:
            corrections.put_tasks(db, project.key, [task.record() for task in (*event.task, *event.tasks)])
            offered = _with_offered(records, event.project.label_config or project.label_config)
            corrections.put_annotations(db, project.key, offered)
    return project


def _take_page(db: Connection, project: Project, tasks: Sequence[payloads.AnnotatedTask]) -> None:
    records = [annotation.record(task.id) for task in tasks for annotation in task.annotations]
    corrections.put_tasks(db, project.key, [task.record() for task in tasks], seen=True)
    corrections.put_annotations(db, project.key, _with_offered(records, project.label_config), seen=True)
    corrections.mark_missing(db, project.key, [task.id for task in tasks], [r.id for r in records], project.revision)


def sync(
    database: Database,
    studio: LabelStudio,
    number: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Project:
    """Bring the store in line with Label Studio, which sends each event once and some changes never."""
    record = payloads.checked(payloads.Project, studio.project(number)).record()
    with database.write() as db:
        project = projects.register(db, record)
        unseen = corrections.live_task_ids(db, project.key)
    n_read = 0
    for page, total in studio.task_pages(number):
        tasks = [payloads.checked(payloads.AnnotatedTask, task) for task in page]
        with database.write() as db:
            _take_page(db, project, tasks)
        unseen -= {task.id for task in tasks}
        n_read += len(tasks)
        progress(n_read, total)
    # A deletion during paging shifts a task from one page to the one before, so ask for each by name.
    gone = [id_ for id_ in unseen if studio.find(f"/api/tasks/{id_}/annotations/") is None]
    with database.read() as db:
        lacking = corrections.lacking_suggestions(db, project.key)
    for annotation, prediction in lacking:
        found = studio.find(f"/api/predictions/{prediction}/") or {}
        with database.write() as db:
            corrections.put_suggestion(
                db, project.key, annotation, {key: found.get(key) for key in ("model_version", "result")}
            )
    with database.write() as db:
        corrections.mark_tasks_missing(db, project.key, gone)
        projects.update(db, project.key, synced=now(db), sync_error=None)
        return projects.by_key(db, project.key)


def try_sync(
    database: Database,
    studio: LabelStudio,
    number: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> str | None:
    """Sync if possible. Otherwise record why not, and return that."""
    try:
        sync(database, studio, number, progress)
    except (LabelStudioError, FormatError) as error:
        with database.write() as db:
            if project := projects.find(db, number):
                projects.update(db, project.key, sync_error=str(error))
        return str(error)
    return None
