"""Changing tasks and annotations. The newer version wins and a deletion is final, so order does not matter."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_projects.store import ledger, projects, shown
from arcloop_projects.store.database import in_chunks, now
from arcloop_projects.store.tables import DELETED, LIVE, MISSING, annotations, tasks

_BLANK = AnnotationRecord(id=0, task=0, annotator=0, result=[], updated=0)
# A deleted annotation still names its task, so that whatever follows the changes knows which task to read again.
_ERASED = {name: value for name, value in vars(_BLANK).items() if name not in ("id", "created", "task")}


def _stored(db: Connection, table: sa.Table, project: int, ids: Iterable[int]) -> dict[int, Any]:
    query = sa.select(table).where(table.c.project == project)
    return {row.id: row for chunk in in_chunks(ids) for row in db.execute(query.where(table.c.id.in_(chunk)))}


def _set(db: Connection, table: sa.Table, project: int, ids: Iterable[int], /, **values: Any) -> None:
    for chunk in in_chunks(ids):
        chosen = (table.c.project == project, table.c.id.in_(chunk))
        if table is tasks and "state" in values:
            states = db.scalars(sa.select(tasks.c.state).where(*chosen))
            _count_tasks(db, project, sum((values["state"] == LIVE) - (state == LIVE) for state in states))
        db.execute(sa.update(table).where(*chosen).values(values))


def _count_tasks(db: Connection, project: int, change: int) -> None:
    if change:
        projects.update(db, project, n_tasks=projects.by_key(db, project).n_tasks + change)


def _next_revision(db: Connection, project: int) -> int:
    revision = projects.by_key(db, project).revision + 1
    projects.update(db, project, revision=revision, changed=now(db), refresh_wanted=True)
    return revision


def _annotation_ids(db: Connection, project: int, task_ids: Iterable[int], *conditions: Any) -> list[int]:
    query = sa.select(annotations.c.id).where(annotations.c.project == project, *conditions)
    return [id_ for chunk in in_chunks(task_ids) for id_ in db.scalars(query.where(annotations.c.task.in_(chunk)))]


def _reuses_id(record: TaskRecord | AnnotationRecord, row: Any, seen: bool) -> bool:
    """On SQLite, Label Studio's importer gives new tasks and annotations the ids of deleted ones."""
    return record.created > row.created or (seen and row.state == DELETED)


def put_tasks(db: Connection, project: int, records: Sequence[TaskRecord], *, seen: bool = False) -> None:
    """Add or update tasks. `seen` means just read from Label Studio, which brings back a row that was thought gone."""
    stored = _stored(db, tasks, project, (record.id for record in records))
    new = {r.id: {**vars(r), "project": project, "state": LIVE} for r in records if r.id not in stored}
    if new:
        db.execute(sa.insert(tasks), list(new.values()))
        _count_tasks(db, project, len(new))
    rewritten, reopened = [], []
    for record in records:
        if (row := stored.get(record.id)) is None or not record.data:
            continue
        is_current = row.state != DELETED and record.updated >= row.updated
        has_returned = seen and row.state == MISSING
        if _reuses_id(record, row, seen) or (is_current and record.data != row.data):
            _set(db, tasks, project, [record.id], **vars(record), state=LIVE)
            rewritten.append(record.id)
        elif is_current and (has_returned or record.overlap != row.overlap):
            _set(db, tasks, project, [record.id], state=LIVE, updated=record.updated, overlap=record.overlap)
            reopened.append(record.id)
        elif is_current and record.updated > row.updated:
            _set(db, tasks, project, [record.id], state=LIVE, updated=record.updated)
    if new or rewritten or reopened:
        projects.update(db, project, refresh_wanted=True)
    if _annotation_ids(db, project, reopened, annotations.c.state == LIVE):  # they may be finished now, or no longer
        ledger.touch(db, project, reopened)
    # Annotations that came before their task can be read now, and those of a rewritten task may be misplaced.
    if affected := _annotation_ids(db, project, [*new, *rewritten], annotations.c.state == LIVE):
        _set(db, annotations, project, affected, revision=_next_revision(db, project))


def _merged(record: AnnotationRecord, row: Any, seen: bool) -> dict[str, Any]:
    """The values to change in a stored annotation; none if the record is older or the same."""
    values = {**vars(record), "state": LIVE}
    if _reuses_id(record, row, seen):
        return values
    if row.state == DELETED or record.updated < row.updated:
        return {}
    values["guesses"] = row.guesses or record.guesses  # a name stays a guess when the person saves again
    if record.prediction in (None, row.prediction):  # it still started from what it started from
        values["suggestion"] = row.suggestion
    if record.updated == row.updated:  # the same version again: keep what only its first telling knew
        values |= {"unreviewed": record.unreviewed or row.unreviewed, "prediction": row.prediction or record.prediction}
        values["doubted"] = row.doubted
        values |= {"offered": row.offered} if seen else {"state": row.state}
    return {name: value for name, value in values.items() if getattr(row, name) != value}


def put_annotations(db: Connection, project: int, records: Sequence[AnnotationRecord], *, seen: bool = False) -> None:
    """Add or update annotations. The project's revision rises if anything changed."""
    newest = {record.id: record for record in sorted(records, key=lambda record: record.updated)}
    stored = _stored(db, annotations, project, newest)
    new = [{**vars(record), "state": LIVE} for id_, record in newest.items() if id_ not in stored]
    changed = {id_: values for id_, row in stored.items() if (values := _merged(newest[id_], row, seen))}
    if new or changed:
        revision = _next_revision(db, project)
        if new:
            db.execute(sa.insert(annotations), [{**values, "project": project, "revision": revision} for values in new])
        for id_, values in changed.items():
            _set(db, annotations, project, [id_], revision=revision, **values)
    owners = _stored(db, tasks, project, (record.task for record in records))
    delete_annotations(db, project, [r.id for r in records if r.task in owners and owners[r.task].state == DELETED])


def _leave_tombstones(db: Connection, table: sa.Table, project: int, ids: Collection[int], **erased: Any) -> None:
    """Erase the content, and keep or make a row that stops a late event from restoring it."""
    if unknown := set(ids) - set(_stored(db, table, project, ids)):
        values = {**erased, "state": DELETED, "project": project, "created": now(db)}
        values |= {"task": 0} if table is annotations else {}
        db.execute(sa.insert(table), [{**values, "id": id_} for id_ in unknown])
    _set(db, table, project, ids, **erased, state=DELETED)


def delete_annotations(db: Connection, project: int, ids: Collection[int]) -> None:
    """Erase annotations whose deletion Label Studio has announced."""
    stored = _stored(db, annotations, project, ids)
    if doomed := [id_ for id_ in ids if id_ not in stored or stored[id_].state != DELETED]:
        _leave_tombstones(db, annotations, project, doomed, **_ERASED, revision=_next_revision(db, project))


def delete_tasks(db: Connection, project: int, ids: Collection[int]) -> None:
    """Erase tasks whose deletion Label Studio has announced, with their annotations and suggestions."""
    _leave_tombstones(db, tasks, project, ids, data={}, updated=0, suggested=[], pushed=None)
    delete_annotations(db, project, _annotation_ids(db, project, ids))
    shown.erase(db, project, ids)
    projects.update(db, project, refresh_wanted=True)


def mark_missing(
    db: Connection, project: int, task_ids: Collection[int], present: Collection[int], revision: int
) -> None:
    """Set aside these tasks' annotations that Label Studio did not list, unless they came after `revision`."""
    known = _annotation_ids(db, project, task_ids, annotations.c.state == LIVE, annotations.c.revision <= revision)
    if absent := set(known) - set(present):
        _set(db, annotations, project, absent, state=MISSING, revision=_next_revision(db, project))


def mark_tasks_missing(db: Connection, project: int, ids: Collection[int]) -> None:
    """Set aside tasks that Label Studio no longer has. They come back whole if it lists them again."""
    live = [id_ for id_, row in _stored(db, tasks, project, ids).items() if row.state == LIVE]
    _set(db, tasks, project, live, state=MISSING)
    mark_missing(db, project, ids, (), projects.by_key(db, project).revision)


def put_suggestions(db: Connection, project: int, suggestions: dict[int, dict[str, Any]]) -> None:
    """Add to annotations, by their ids, the predictions that they started from."""
    stored = _stored(db, annotations, project, suggestions)
    if wanted := [id_ for id_, row in stored.items() if row.state != DELETED]:
        revision = _next_revision(db, project)
        for id_ in wanted:
            _set(db, annotations, project, [id_], suggestion=suggestions[id_], revision=revision)


def put_guesses(db: Connection, project: int, annotation: AnnotationRecord) -> None:
    """Store the annotation's `guesses`, unless it was changed or deleted meanwhile. They are no new correction."""
    row = _stored(db, annotations, project, [annotation.id]).get(annotation.id)
    if row and row.state == LIVE and row.updated == annotation.updated:
        _set(db, annotations, project, [annotation.id], guesses=annotation.guesses)
        ledger.touch(db, project, [row.task])


def mark_doubted(db: Connection, project: int, ids: Collection[int], *, doubted: bool = True) -> None:
    """Keep annotations out of training until they are saved again, or vouch for them."""
    if ids:
        _set(db, annotations, project, ids, doubted=doubted, revision=_next_revision(db, project))


def mark_pushed(db: Connection, project: int, digests: Mapping[int, str], version: str) -> None:
    """Record that these tasks have predictions of this version in Label Studio, with these digests."""
    for id_, row in _stored(db, tasks, project, digests).items():
        earlier = [name for name in row.suggested if name != version]
        _set(db, tasks, project, [id_], suggested=[*earlier, version], pushed=digests[id_])


def mark_asked(db: Connection, project: int, ids: Iterable[int], version: str, *, keep_fresh: bool) -> None:
    """Record that /predict has answered for these tasks. With `keep_fresh`, they join the front of the queue."""
    for id_, row in _stored(db, tasks, project, ids).items():
        pushed = "" if keep_fresh and row.pushed is None else row.pushed
        if row.state == LIVE and (version not in row.suggested or pushed != row.pushed):
            _set(db, tasks, project, [id_], suggested=list(dict.fromkeys([version, *row.suggested])), pushed=pushed)


def mark_unsent(db: Connection, project: int, ids: Iterable[int]) -> None:
    """Record that what Label Studio has for these tasks is not known, so that it is sent again."""
    _set(db, tasks, project, ids, pushed="")


def mark_unpushed(db: Connection, project: int, ids: Iterable[int]) -> None:
    """Take these tasks out of the front of the queue."""
    _set(db, tasks, project, ids, pushed=None)
