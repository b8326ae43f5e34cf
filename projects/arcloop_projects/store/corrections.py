"""Changing tasks and annotations, so that the store holds what Label Studio holds.

An id is not an identity: Label Studio gives ids out again after a restore, and on SQLite after a deletion. A task or an
annotation is its id together with the time of its making.

Events come late, twice or never. So of two records for one id the later wins, and a deletion is final. Only what is
`confirmed`, by asking Label Studio again, may take the store backwards. Whichever way a person's work leaves its row,
unless its deletion was announced it goes to lost.py. Any sign of a restore clears the project's `read_until`, which
makes the next reading a whole one.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_projects.store import audits, erasure, ledger, lost, projects, queries, shown, tables
from arcloop_projects.store.database import in_chunks, now
from arcloop_projects.store.tables import DELETED, LIVE, MISSING, annotations, tasks

_BLANK = AnnotationRecord(id=0, task=0, annotator=0, result=[], updated=0)
# An emptied annotation still names its task, so that whatever follows the changes knows which task to read again.
_NO_ANNOTATION = {name: value for name, value in vars(_BLANK).items() if name not in ("id", "created", "task")}
_NO_TASK: dict[str, Any] = {"data": {}, "updated": 0, "suggested": [], "pushed": None, "drawn": False}
_CONTEXT = ("offered", "suggestion", "doubted", "guesses")  # known to the store alone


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


def is_another(record: TaskRecord | AnnotationRecord, row: Any) -> bool:
    """Whether they share an id and nothing else. A time of 0 is unknown."""
    return bool(record.created and row.created and record.created != row.created)


def _is_news(record: TaskRecord | AnnotationRecord, row: Any) -> bool:
    if row.state != LIVE:
        return bool(row.state == MISSING or record.created > row.created)
    return bool(max(record.updated, record.created if is_another(record, row) else 0) >= row.updated)


def put_tasks(db: Connection, project: int, records: Sequence[TaskRecord], *, confirmed: bool = False) -> set[int]:
    """Add or update tasks. Returns the ids that were refused, as the store knows them for deleted or for another's."""
    stored = _stored(db, tasks, project, (record.id for record in records))
    new = {r.id: {**vars(r), "project": project, "state": LIVE} for r in records if r.id not in stored}
    if new:
        db.execute(sa.insert(tasks), list(new.values()))
        _count_tasks(db, project, len(new))
    known = [(record, stored[record.id]) for record in records if record.id in stored]
    taken = [(record, row) for record, row in known if record.data and (confirmed or _is_news(record, row))]
    mark_tasks_missing(db, project, [record.id for record, row in taken if is_another(record, row)])
    rewritten, reopened = [], []
    for record, row in taken:
        if row.state != LIVE or is_another(record, row) or record.data != row.data:
            _set(db, tasks, project, [record.id], **vars(record), state=LIVE)
            rewritten.append(record.id)
        elif (record.updated, record.overlap) != (row.updated, row.overlap):
            _set(db, tasks, project, [record.id], updated=record.updated, overlap=record.overlap)
            if record.overlap != row.overlap:
                reopened.append(record.id)
    if any(stored[id_].state == LIVE for id_ in rewritten):
        erasure.note_residue(db, project)
    if any(row.drawn and record.overlap < row.overlap for record, row in taken):
        # "Remove Duplicated Tasks" resets every task's overlap, and leaves its time of change as it was.
        projects.update(
            db, project, read_until=0, doubling={"begun": 0} | (projects.by_key(db, project).doubling or {})
        )
    if new or rewritten or reopened:
        projects.update(db, project, refresh_wanted=True)
    if _annotation_ids(db, project, reopened, annotations.c.state == LIVE):  # they may be finished now, or no longer
        ledger.touch(db, project, reopened)
    # Annotations that came before their task can be read now, and those of a rewritten task may be misplaced.
    if affected := _annotation_ids(db, project, [*new, *rewritten], annotations.c.state == LIVE):
        _set(db, annotations, project, affected, revision=_next_revision(db, project))
    strangers = {record.id for record, row in known if row.state == DELETED or is_another(record, row)}
    return strangers - {record.id for record, _ in taken}


def _merged(record: AnnotationRecord, row: Any) -> dict[str, Any]:
    """The values to change in a stored annotation; none if the record is the same."""
    values = {**vars(record), "state": LIVE}
    if row.state != LIVE or is_another(record, row) or record.updated < row.updated:
        return values
    values["guesses"] = row.guesses or record.guesses  # a name stays a guess when the person saves again
    values["made_as_truth"] = row.made_as_truth or record.made_as_truth
    if record.prediction in (None, row.prediction):  # it still started from what it started from
        values["suggestion"] = row.suggestion
    if record.updated == row.updated:  # the same version again: keep what only its first telling knew
        values |= {"unreviewed": record.unreviewed or row.unreviewed, "prediction": row.prediction or record.prediction}
        values |= {"doubted": row.doubted, "offered": row.offered}
    return {name: value for name, value in values.items() if getattr(row, name) != value}


def put_annotations(
    db: Connection, project: int, records: Sequence[AnnotationRecord], *, confirmed: bool = False
) -> set[int]:
    """Add or update annotations. Returns the tasks of those that were refused."""
    newest = {record.id: record for record in sorted(records, key=lambda record: record.updated)}
    stored = _stored(db, annotations, project, newest)
    owners = queries.stamps(db, project, (record.task for record in records))
    taken = {
        id_: record
        for id_, record in newest.items()
        if not (record.task in owners and owners[record.task].task.state == DELETED)
        and (confirmed or id_ not in stored or _is_news(record, stored[id_]))
    }
    known = [(record, stored[id_]) for id_, record in taken.items() if id_ in stored]
    mark_missing(
        db, project, [row.id for record, row in known if is_another(record, row) or record.updated < row.updated]
    )
    new = [{**vars(record), "state": LIVE} for id_, record in taken.items() if id_ not in stored]
    changed = {record.id: values for record, row in known if (values := _merged(record, row))}
    if new or changed:
        revision = _next_revision(db, project)
        if new:
            db.execute(sa.insert(annotations), [{**values, "project": project, "revision": revision} for values in new])
        for id_, values in changed.items():
            _set(db, annotations, project, [id_], revision=revision, **values)
        _set(db, tasks, project, [row.task for record, row in known if record.task != row.task], revision=revision)
    return {record.task for id_, record in newest.items() if id_ not in taken}


def _erase_texts(db: Connection, project: int, ids: Collection[int], state: str) -> None:
    _set(db, tasks, project, ids, **_NO_TASK, state=state)
    shown.erase(db, project, ids)
    ledger.erase_remarks(db, project, ids)
    audits.erase_findings(db, project, set(ids))
    erasure.note_residue(db, project)
    projects.update(db, project, refresh_wanted=True)


def _add_tombstones(db: Connection, table: sa.Table, project: int, ids: Collection[int], **blank: Any) -> None:
    """Rows for ids that were deleted before the store heard of them, which stop a late event from bringing them."""
    if ids:
        values = {**blank, "state": DELETED, "project": project, "created": now(db)}
        db.execute(sa.insert(table), [{**values, "id": id_} for id_ in ids])


def delete_annotations(db: Connection, project: int, ids: Collection[int]) -> None:
    """Erase annotations whose deletion Label Studio has announced."""
    stored = _stored(db, annotations, project, ids)
    lost.drop_recent(db, project, tables.lost.c.annotation, [i for i, row in stored.items() if row.state == MISSING])
    if doomed := {id_ for id_ in ids if id_ not in stored or stored[id_].state != DELETED}:
        revision = _next_revision(db, project)
        _add_tombstones(db, annotations, project, doomed - stored.keys(), **_NO_ANNOTATION, task=0, revision=revision)
        _set(db, annotations, project, doomed, **_NO_ANNOTATION, state=DELETED, revision=revision)


def delete_tasks(db: Connection, project: int, ids: Collection[int]) -> None:
    """Erase tasks whose deletion Label Studio has announced, with all that was made of them."""
    stored = _stored(db, tasks, project, ids)
    lost.drop_of_tasks(db, project, [(id_, row.created) for id_, row in stored.items() if row.state == LIVE])
    lost.drop_recent(db, project, tables.lost.c.task, [id_ for id_, row in stored.items() if row.state == MISSING])
    _add_tombstones(db, tasks, project, set(ids) - stored.keys(), **_NO_TASK)
    delete_annotations(db, project, _annotation_ids(db, project, ids, annotations.c.state == LIVE))
    _erase_texts(db, project, ids, DELETED)


def mark_missing(db: Connection, project: int, ids: Collection[int]) -> None:
    """Move these annotations to the lost ones. Call it while their tasks have the texts that they were made on."""
    if not (rows := [row for row in _stored(db, annotations, project, ids).values() if row.state == LIVE]):
        return
    owners = {task.id: task for task in queries.live_tasks(db, project, (row.task for row in rows))}
    records = (AnnotationRecord(**{f.name: getattr(row, f.name) for f in fields(AnnotationRecord)}) for row in rows)
    lost.keep(db, project, ((owners[record.task], record) for record in records if record.task in owners))
    revision = _next_revision(db, project)
    _set(db, annotations, project, [row.id for row in rows], **_NO_ANNOTATION, state=MISSING, revision=revision)
    projects.update(db, project, read_until=0)


def mark_tasks_missing(db: Connection, project: int, ids: Collection[int]) -> None:
    """Empty tasks that Label Studio no longer has. A text is kept only with the annotations that were lost with it."""
    if live := [id_ for id_, row in _stored(db, tasks, project, ids).items() if row.state == LIVE]:
        mark_missing(db, project, _annotation_ids(db, project, live, annotations.c.state == LIVE))
        _erase_texts(db, project, live, MISSING)
        projects.update(db, project, read_until=0)


def reclaim(db: Connection, project: int, task_ids: Collection[int]) -> None:
    """Strike off the lost annotations that are on these tasks again, under whatever ids."""
    data = {task.id: task.data for task in queries.live_tasks(db, project, task_ids)}
    present = (record for own in queries.annotations_by_task(db, project, data).values() for record in own)
    by_digest = {lost.digest_of(data[record.task], record): record.id for record in present if record.is_gold}
    for item in list(lost.of(db, project, by_digest)):
        mark_found(db, project, item, by_digest[item.digest])


def mark_found(db: Connection, project: int, item: lost.Lost, annotation: int) -> None:
    """Strike off a lost annotation, and give what was known of it to the one that stands for it."""
    lost.drop(db, project, [item.digest])
    context = {name: getattr(item.annotation, name) for name in _CONTEXT}
    _set(db, annotations, project, [annotation], **context, revision=_next_revision(db, project))


def mark_drawn(db: Connection, project: int, task: int, *, drawn: bool) -> None:
    """Record whether `double_share` has chosen this task."""
    _set(db, tasks, project, [task], drawn=drawn)


def put_suggestions(db: Connection, project: int, suggestions: dict[int, dict[str, Any]]) -> None:
    """Add to annotations, by their ids, the predictions that they started from."""
    stored = _stored(db, annotations, project, suggestions)
    if wanted := [id_ for id_, row in stored.items() if row.state == LIVE]:
        revision = _next_revision(db, project)
        for id_ in wanted:
            _set(db, annotations, project, [id_], suggestion=suggestions[id_], revision=revision)


def put_guesses(db: Connection, project: int, annotation: AnnotationRecord) -> None:
    """Store the annotation's `guesses`, unless it was changed or deleted meanwhile. They are no new correction."""
    row = _stored(db, annotations, project, [annotation.id]).get(annotation.id)
    if row and row.state == LIVE and row.updated == annotation.updated:
        _set(db, annotations, project, [annotation.id], guesses=annotation.guesses)
        ledger.touch(db, project, [row.task])


def mark_doubted(db: Connection, project: int, ids: Collection[int], *, doubted: bool | None = True) -> None:
    """Until they are saved again, set annotations aside as scrambled, or with False vouch for them. None undoes it."""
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
