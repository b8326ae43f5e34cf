"""Tasks and annotations in the store. The newer version wins and a deletion is final, so order does not matter."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.store import projects
from arcloop.store.database import now
from arcloop.store.records import AnnotationRecord, TaskRecord
from arcloop.store.tables import DELETED, LIVE, MISSING, annotations, tasks

_FIELDS = [field.name for field in fields(AnnotationRecord)]
_BLANK = AnnotationRecord(id=0, task=0, annotator=0, result=[], updated=0)
_ERASED = {name: value for name, value in vars(_BLANK).items() if name not in ("id", "created")}
_OF_LIVE_TASK = sa.and_(
    tasks.c.project == annotations.c.project, tasks.c.id == annotations.c.task, tasks.c.state == LIVE
)
_IS_GOLD = sa.and_(~annotations.c.skipped, ~annotations.c.unreviewed)


def _chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    distinct = list(dict.fromkeys(ids))
    return (distinct[start : start + 500] for start in range(0, len(distinct), 500))


def _stored(db: Connection, table: sa.Table, project: int, ids: Iterable[int]) -> dict[int, Any]:
    query = sa.select(table).where(table.c.project == project)
    return {row.id: row for chunk in _chunks(ids) for row in db.execute(query.where(table.c.id.in_(chunk)))}


def _set(db: Connection, table: sa.Table, project: int, ids: Iterable[int], /, **values: Any) -> None:
    for chunk in _chunks(ids):
        db.execute(sa.update(table).where(table.c.project == project, table.c.id.in_(chunk)).values(values))


def _revise(db: Connection, project: int) -> int:
    revision = projects.by_key(db, project).revision + 1
    projects.update(db, project, revision=revision, changed=now(db))
    return revision


def _is_reborn(record: TaskRecord | AnnotationRecord, row: Any, seen: bool) -> bool:
    """On SQLite, Label Studio's importer gives new tasks and annotations the ids of deleted ones."""
    return record.created > row.created or (seen and row.state == DELETED)


def put_tasks(db: Connection, project: int, records: Sequence[TaskRecord], *, seen: bool = False) -> None:
    """`seen` means just read from Label Studio itself, which brings back a row that was thought gone."""
    stored = _stored(db, tasks, project, (record.id for record in records))
    new = {r.id: {**vars(r), "project": project, "state": LIVE} for r in records if r.id not in stored}
    if new:
        db.execute(sa.insert(tasks), list(new.values()))
        projects.update(db, project, refresh_wanted=True)
    for record in records:
        if (row := stored.get(record.id)) is None or not record.data:
            continue
        is_current = row.state != DELETED and record.updated >= row.updated
        if _is_reborn(record, row, seen) or (is_current and record.data != row.data):
            _set(db, tasks, project, [record.id], **vars(record), state=LIVE, suggested=[])
            projects.update(db, project, refresh_wanted=True)
        elif is_current and (record.updated > row.updated or (seen and row.state == MISSING)):
            _set(db, tasks, project, [record.id], state=LIVE, updated=record.updated)


def _merged(record: AnnotationRecord, row: Any, seen: bool) -> dict[str, Any]:
    """The values to change in a stored annotation; none if the record is older or the same."""
    values = {**vars(record), "state": LIVE}
    if _is_reborn(record, row, seen):
        return values
    if row.state == DELETED or record.updated < row.updated:
        return {}
    values["suggestion"] = row.suggestion if record.prediction in (None, row.prediction) else None
    if record.updated == row.updated:  # the same version again: keep what only its first telling knew
        values |= {"unreviewed": record.unreviewed or row.unreviewed, "prediction": row.prediction or record.prediction}
        values |= {"offered": row.offered} if seen else {"state": row.state}
    return {name: value for name, value in values.items() if getattr(row, name) != value}


def put_annotations(db: Connection, project: int, records: Sequence[AnnotationRecord], *, seen: bool = False) -> None:
    newest = {record.id: record for record in sorted(records, key=lambda record: record.updated)}
    stored = _stored(db, annotations, project, newest)
    new = [{**vars(record), "state": LIVE} for id_, record in newest.items() if id_ not in stored]
    changed = {id_: values for id_, row in stored.items() if (values := _merged(newest[id_], row, seen))}
    if new or changed:
        revision = _revise(db, project)
        if new:
            db.execute(sa.insert(annotations), [{**values, "project": project, "revision": revision} for values in new])
        for id_, values in changed.items():
            _set(db, annotations, project, [id_], revision=revision, **values)
    owners = _stored(db, tasks, project, (record.task for record in records))
    delete_annotations(db, project, [r.id for r in records if r.task in owners and owners[r.task].state == DELETED])


def _bury(db: Connection, table: sa.Table, project: int, ids: Collection[int], erased: dict[str, Any]) -> None:
    """Erase the content, and leave a tombstone that stops a late event from restoring it."""
    if unknown := set(ids) - set(_stored(db, table, project, ids)):
        values = {**erased, "state": DELETED, "project": project, "created": now(db)}
        db.execute(sa.insert(table), [{**values, "id": id_} for id_ in unknown])
    _set(db, table, project, ids, **erased, state=DELETED)


def delete_annotations(db: Connection, project: int, ids: Collection[int]) -> None:
    stored = _stored(db, annotations, project, ids)
    if doomed := [id_ for id_ in ids if id_ not in stored or stored[id_].state != DELETED]:
        _bury(db, annotations, project, doomed, {**_ERASED, "revision": _revise(db, project)})


def delete_tasks(db: Connection, project: int, ids: Collection[int]) -> None:
    _bury(db, tasks, project, ids, {"data": {}, "updated": 0})
    delete_annotations(db, project, annotation_ids(db, project, ids))


def annotation_ids(db: Connection, project: int, task_ids: Iterable[int], *conditions: Any) -> list[int]:
    query = sa.select(annotations.c.id).where(annotations.c.project == project, *conditions)
    return [id_ for chunk in _chunks(task_ids) for id_ in db.scalars(query.where(annotations.c.task.in_(chunk)))]


def mark_missing(
    db: Connection, project: int, task_ids: Collection[int], present: Collection[int], revision: int
) -> None:
    """Set aside these tasks' annotations that Label Studio did not list, unless they came after `revision`."""
    known = annotation_ids(db, project, task_ids, annotations.c.state == LIVE, annotations.c.revision <= revision)
    if absent := set(known) - set(present):
        _set(db, annotations, project, absent, state=MISSING, revision=_revise(db, project))


def mark_tasks_missing(db: Connection, project: int, ids: Collection[int]) -> None:
    _set(
        db,
        tasks,
        project,
        [i for i, row in _stored(db, tasks, project, ids).items() if row.state == LIVE],
        state=MISSING,
    )
    mark_missing(db, project, ids, (), projects.by_key(db, project).revision)


def live_task_ids(db: Connection, project: int) -> set[int]:
    return set(db.scalars(sa.select(tasks.c.id).where(tasks.c.project == project, tasks.c.state == LIVE)))


def live_tasks(db: Connection, project: int) -> list[Any]:
    """Rows with `id`, `data` and `suggested`."""
    return list(
        db.execute(sa.select(tasks).where(tasks.c.project == project, tasks.c.state == LIVE).order_by(tasks.c.id))
    )


def annotations_by_task(db: Connection, project: int) -> dict[int, list[AnnotationRecord]]:
    query = sa.select(*(annotations.c[name] for name in _FIELDS)).join(tasks, _OF_LIVE_TASK)
    found = defaultdict(list)
    for row in db.execute(query.where(annotations.c.project == project, annotations.c.state == LIVE)).mappings():
        found[row["task"]].append(AnnotationRecord(**row))
    return dict(found)


def count_gold_tasks(db: Connection, project: int) -> int:
    query = sa.select(sa.func.count(annotations.c.task.distinct())).select_from(annotations).join(tasks, _OF_LIVE_TASK)
    return db.scalar(query.where(annotations.c.project == project, annotations.c.state == LIVE, _IS_GOLD)) or 0


def count_changes(db: Connection, project: int, since: int) -> int:
    """Corrections made, updated or deleted after a revision."""
    query = sa.select(sa.func.count()).where(annotations.c.project == project, annotations.c.revision > since, _IS_GOLD)
    return db.scalar(query) or 0


def lacking_suggestions(db: Connection, project: int) -> list[tuple[int, int]]:
    """(annotation, prediction) where that prediction has not been fetched yet."""
    query = sa.select(annotations.c.id, annotations.c.prediction).where(annotations.c.project == project, _IS_GOLD)
    return [
        (a, b)
        for a, b in db.execute(query.where(annotations.c.prediction.is_not(None), annotations.c.suggestion.is_(None)))
    ]


def put_suggestion(db: Connection, project: int, annotation: int, suggestion: dict[str, Any]) -> None:
    own = (annotations.c.project == project, annotations.c.id == annotation, annotations.c.state != DELETED)
    db.execute(sa.update(annotations).where(*own).values(suggestion=suggestion))


def mark_suggested(db: Connection, project: int, ids: Iterable[int], version: str) -> None:
    for id_, row in _stored(db, tasks, project, ids).items():
        _set(db, tasks, project, [id_], suggested=[*row.suggested, version])
