"""Getting corrections into the store, with what their annotators had before them: the labels and the suggestion."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import FormatError
from arcloop_labelstudio import payloads
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.shown import starting_point
from arcloop_projects.store import corrections, people, projects, queries, runs, shown
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

_ANNOTATED = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED")
_KNOWN = (*_ANNOTATED, "ANNOTATIONS_DELETED", "TASKS_CREATED", "TASKS_DELETED", "PROJECT_UPDATED", "START_TRAINING")
# Annotations that are imported with their tasks send no event, nor do those that "Remove Duplicated Tasks" moves.
_HIDE_MORE = ("TASKS_CREATED", "TASKS_DELETED")
_CLOCK_SLACK = 5.0  # seconds by which Label Studio's clock and the store's may differ


def _config_at(configs: Sequence[tuple[float, str]], moment: float) -> LabelConfig | None:
    try:
        return read_config(next(xml for until, xml in configs if moment < until))
    except FormatError:
        return None  # the correction is kept all the same


def with_context(
    db: Connection, project: Project, records: Sequence[AnnotationRecord], *, just_made: bool
) -> list[AnnotationRecord]:
    """The annotations with `offered` and `suggestion` filled in. Their tasks must be in the store.

    Unless they were `just_made`, a suggestion that was sent after an annotation's making is not its starting point.
    """
    configs = projects.configs(db, project)
    histories = shown.history(db, project.key, (record.task for record in records if record.is_gold))
    data = {task.id: task.data for task in queries.live_tasks(db, project.key, histories)}
    completed = []
    for record in records:
        # The editor keeps the config that it was opened with.
        if config := _config_at(configs, record.updated - max(0, record.seconds or 0)):
            record = replace(record, offered=sorted(config.names))
            history = histories.get(record.task, [])
            earlier = [item for item in history if just_made or item.at <= record.created + _CLOCK_SLACK]
            if earlier and record.is_gold and (text := config.text_of(data.get(record.task))) is not None:
                record = replace(record, suggestion=starting_point(record, earlier, text, config))
        completed.append(record)
    return completed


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


def _put(db: Connection, project: Project, event: payloads.Event, records: Sequence[AnnotationRecord]) -> bool:
    """Whether the event fitted the store: nothing was refused, and its annotators are known."""
    refused = corrections.put_tasks(db, project.key, [task.record() for task in (*event.task, *event.tasks)])
    own = [record for record in records if record.task not in refused]
    completed = with_context(db, project, own, just_made=event.action == "ANNOTATION_CREATED")
    refused |= corrections.put_annotations(db, project.key, completed)
    known = people.of(db, project.key) if records else {}
    return not refused and not (known and any(record.annotator not in known for record in records))


def _follow_number(db: Connection, project: Project, records: Sequence[AnnotationRecord]) -> None:
    """A reading says which project has a number. Where there is none, it is the one that was worked on last."""
    holder = projects.find(db, project.number)
    if holder and holder.key != project.key and holder.synced is None:
        latest = max(holder.created, queries.last_update(db, holder.key))
        if any(record.updated > latest for record in records):
            projects.reinstate(db, project)


def take_event(database: Database, event: payloads.Event) -> Project | None:
    """Commit what the event says. None if its action is none of ours, or its project was erased."""
    if event.action not in _KNOWN:
        return None
    if event.project is None:
        raise FormatError(f"project: {event.action} needs one. Turn on Send Payload for the webhook.")
    records = _annotation_records(event) if event.action in _ANNOTATED else []
    with database.write() as db:
        try:
            project = projects.register(db, event.project.record())
        except projects.Erased:
            return None
        is_all = event.action not in _HIDE_MORE
        if event.action == "TASKS_DELETED":
            corrections.delete_tasks(db, project.key, [task.id for task in event.tasks])
        elif event.action == "ANNOTATIONS_DELETED":
            corrections.delete_annotations(db, project.key, [annotation.id for annotation in event.annotations])
        elif event.action == "START_TRAINING":
            runs.request_run(db, project.key, "Start Training")
        else:
            is_all &= _put(db, project, event, records)
        if project.replaced:
            _follow_number(db, project, records)
        if not is_all or project.gone or project.replaced or not projects.by_key(db, project.key).read_until:
            projects.update(db, project.key, read_wanted=True)
    return project


def take_in_pages(
    database: Database, event: payloads.Event, lists: Mapping[str, Iterable[Sequence[Any]]]
) -> Project | None:
    """As `take_event`, with the event's long lists given apart. Each page is a transaction, so others get a turn."""
    project = None
    for key, pages in sorted(lists.items(), key=lambda item: item[0] == "annotation"):  # after their tasks
        # A page of tasks has none of the annotations that its action calls for.
        is_early = event.action in _ANNOTATED and key != "annotation" and "annotation" in lists
        action = "TASKS_CREATED" if is_early else event.action
        for page in pages:
            items = getattr(payloads.checked(payloads.Event, {"action": action, key: page}), key)
            project = take_event(database, event.model_copy(update={"action": action, key: items}))
    return project
