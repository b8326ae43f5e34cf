"""Reading tasks and annotations. Those that were deleted or lost are left out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_projects.store.database import in_chunks
from arcloop_projects.store.tables import LIVE, annotations, projects, tasks

_TASK = [tasks.c[field.name] for field in fields(TaskRecord)]
_ANNOTATION = [annotations.c[field.name] for field in fields(AnnotationRecord)]
_OF_TASK = sa.and_(tasks.c.project == annotations.c.project, tasks.c.id == annotations.c.task)
_OF_LIVE_TASK = sa.and_(_OF_TASK, tasks.c.state == LIVE)
_IS_SUBMITTED = sa.and_(~annotations.c.skipped, ~annotations.c.unreviewed)
_IS_GOLD = sa.and_(_IS_SUBMITTED, annotations.c.accepted.is_not(False))


@dataclass(frozen=True, kw_only=True)
class Place:
    """A task's place in the annotators' queue."""

    is_open: bool  # whether it needs another annotation
    is_skipped: bool
    versions: list[str]  # those whose predictions it was sent, the one pushed last at the end
    # None unless it is at the front of the queue. Then the digest of its prediction in Label Studio, or "" if unknown.
    pushed: str | None


class Coverage(NamedTuple):
    """How many annotators a task needs, and how many have submitted it."""

    id: int
    overlap: int
    n_annotators: int
    drawn: bool = False  # whether `double_share` chose it


class Stamp(NamedTuple):
    """Which task or annotation has an id, and which version of it."""

    state: str
    created: float
    updated: float


class Stamps(NamedTuple):
    """Of a task, deleted or not, and of its live annotations by their ids."""

    task: Stamp
    annotations: dict[int, Stamp]


def _own(table: sa.Table, project: int) -> tuple[Any, Any]:
    return table.c.project == project, table.c.state == LIVE


def _among(db: Connection, query: Any, column: sa.Column[int], ids: Iterable[int] | None) -> Iterator[sa.RowMapping]:
    for part in [query] if ids is None else (query.where(column.in_(chunk)) for chunk in in_chunks(ids)):
        yield from db.execute(part).mappings()


def _count_annotations(*, skipped: bool) -> Any:
    own = (_OF_TASK, annotations.c.state == LIVE, annotations.c.skipped == skipped)
    return sa.select(sa.func.count()).where(*own).scalar_subquery()


def live_task_ids(db: Connection, project: int) -> set[int]:
    """The ids of all of the project's tasks."""
    return set(db.scalars(sa.select(tasks.c.id).where(*_own(tasks, project))))


def live_tasks(db: Connection, project: int, ids: Iterable[int] | None = None) -> list[TaskRecord]:
    """All tasks, or those with these ids, by id."""
    rows = _among(db, sa.select(*_TASK).where(*_own(tasks, project)), tasks.c.id, ids)
    return sorted((TaskRecord(**row) for row in rows), key=lambda task: task.id)


def annotations_by_task(
    db: Connection, project: int, task_ids: Iterable[int] | None = None
) -> dict[int, list[AnnotationRecord]]:
    """The annotations of all tasks, or of these. Skipped and unreviewed ones are among them."""
    query = sa.select(*_ANNOTATION).join(tasks, _OF_LIVE_TASK).where(*_own(annotations, project))
    found = defaultdict(list)
    for row in _among(db, query, annotations.c.task, task_ids):
        found[row["task"]].append(AnnotationRecord(**row))
    return dict(found)


def gold_task_ids(db: Connection, project: int) -> list[int]:
    """The tasks that someone has reviewed, by id."""
    query = sa.select(annotations.c.task).distinct().join(tasks, _OF_LIVE_TASK)
    return list(db.scalars(query.where(*_own(annotations, project), _IS_GOLD).order_by(annotations.c.task)))


def rejected_tasks(db: Connection, project: int) -> dict[int, int]:
    """From each task all of whose annotations a reviewer has rejected to their number."""
    query = sa.select(annotations.c.task, sa.func.count()).join(tasks, _OF_LIVE_TASK)
    query = query.where(*_own(annotations, project), _IS_SUBMITTED).group_by(annotations.c.task)
    n_rejected = sa.func.count(sa.case((annotations.c.accepted.is_(False), 1)))
    return dict(db.execute(query.having(n_rejected == sa.func.count()).order_by(annotations.c.task)).all())


def changed_tasks(db: Connection, project: int, since: int) -> dict[int, int]:
    """From each task whose annotations changed after a revision to the revision of that change, the latest first.

    Deletions count, so a task here may have no annotation left, or be gone.
    """
    latest = sa.func.max(annotations.c.revision)
    query = sa.select(annotations.c.task, latest).where(annotations.c.project == project)
    query = query.where(annotations.c.revision > since).group_by(annotations.c.task)
    changed = dict(db.execute(query).all())
    left = sa.select(tasks.c.id, tasks.c.revision).where(tasks.c.project == project, tasks.c.revision > since)
    changed |= {task: max(revision, changed.get(task, 0)) for task, revision in db.execute(left)}
    return dict(sorted(changed.items(), key=lambda item: (item[1], item[0]), reverse=True))


def stamps(db: Connection, project: int, ids: Iterable[int]) -> dict[int, Stamps]:
    """Of those of these tasks that the store has ever heard of."""
    query = sa.select(tasks.c.id, tasks.c.state, tasks.c.created, tasks.c.updated).where(tasks.c.project == project)
    found = {
        row["id"]: Stamps(Stamp(row["state"], row["created"], row["updated"]), {})
        for row in _among(db, query, tasks.c.id, ids)
    }
    own = sa.select(annotations.c.id, annotations.c.task, annotations.c.created, annotations.c.updated)
    for row in _among(db, own.where(*_own(annotations, project)), annotations.c.task, found):
        found[row["task"]].annotations[row["id"]] = Stamp(LIVE, row["created"], row["updated"])
    return found


def last_update(db: Connection, project: int, before: float = math.inf) -> float:
    """By Label Studio's clock: the latest change to a task before that moment, or 0."""
    earlier = () if before == math.inf else (tasks.c.updated < before,)
    query = sa.select(tasks.c.updated).where(*_own(tasks, project), *earlier)
    return db.scalar(query.order_by(tasks.c.updated.desc()).limit(1)) or 0.0


def updated_task_ids(db: Connection, project: int, since: float) -> set[int]:
    """The tasks that changed from that moment on, by Label Studio's clock."""
    return set(db.scalars(sa.select(tasks.c.id).where(*_own(tasks, project), tasks.c.updated >= since)))


def drawn_task_id(db: Connection, project: int) -> int | None:
    """One of the tasks that `double_share` has given to two annotators."""
    query = sa.select(tasks.c.id).where(*_own(tasks, project), tasks.c.drawn, tasks.c.overlap > 1)
    found: int | None = db.scalar(query.limit(1))
    return found


def waiting_task_ids(db: Connection, project: int) -> list[int]:
    """The tasks that need another annotation and are not at the front of the queue, by id."""
    query = sa.select(tasks.c.id).where(*_own(tasks, project), tasks.c.pushed.is_(None))
    return list(db.scalars(query.where(_count_annotations(skipped=False) < tasks.c.overlap).order_by(tasks.c.id)))


def places(db: Connection, project: int, ids: Iterable[int] | None = None) -> dict[int, Place]:
    """The places of these tasks; by default of those at the front of the queue."""
    is_open = (_count_annotations(skipped=False) < tasks.c.overlap).label("is_open")
    is_skipped = (_count_annotations(skipped=True) > 0).label("is_skipped")
    query = sa.select(tasks.c.id, tasks.c.suggested, tasks.c.pushed, is_open, is_skipped).where(*_own(tasks, project))
    rows = _among(db, query.where(tasks.c.pushed.is_not(None)) if ids is None else query, tasks.c.id, ids)
    return {
        row["id"]: Place(
            is_open=bool(row["is_open"]),
            is_skipped=bool(row["is_skipped"]),
            versions=row["suggested"],
            pushed=row["pushed"],
        )
        for row in rows
    }


def coverage(db: Connection, project: int) -> list[Coverage]:
    """Of all the project's tasks."""
    submitted = (_OF_TASK, annotations.c.state == LIVE, ~annotations.c.skipped)
    n_annotators = sa.select(sa.func.count(annotations.c.annotator.distinct())).where(*submitted).scalar_subquery()
    query = sa.select(tasks.c.id, tasks.c.overlap, n_annotators, tasks.c.drawn).where(*_own(tasks, project))
    return [Coverage(*row) for row in db.execute(query)]


def count_tasks(db: Connection, project: int) -> int:
    """How many tasks the project has."""
    return db.scalar(sa.select(projects.c.n_tasks).where(projects.c.key == project)) or 0


def count_annotations(db: Connection, project: int) -> int:
    """As Label Studio counts them: all but the skips."""
    query = sa.select(sa.func.count()).select_from(annotations).join(tasks, _OF_LIVE_TASK)
    return db.scalar(query.where(*_own(annotations, project), ~annotations.c.skipped)) or 0


def count_gold_tasks(db: Connection, project: int) -> int:
    """How many tasks someone has reviewed."""
    query = sa.select(sa.func.count(annotations.c.task.distinct())).select_from(annotations).join(tasks, _OF_LIVE_TASK)
    return db.scalar(query.where(*_own(annotations, project), _IS_GOLD)) or 0


def count_changes(db: Connection, project: int, since: int) -> int:
    """Corrections made, updated or deleted after a revision."""
    changed = (annotations.c.project == project, annotations.c.revision > since)
    return db.scalar(sa.select(sa.func.count()).where(*changed, _IS_SUBMITTED, annotations.c.doubted.is_not(True))) or 0


def doubted_annotations(db: Connection, project: int) -> dict[int, int]:
    """From each annotation that a run has set aside as patternless to its task."""
    query = sa.select(annotations.c.id, annotations.c.task).where(*_own(annotations, project), annotations.c.doubted)
    return dict(db.execute(query.order_by(annotations.c.id)).all())


def lacking_suggestions(db: Connection, project: int) -> list[tuple[int, int, int]]:
    """(annotation, task, prediction) where we have no copy of the prediction that the annotator started from."""
    query = sa.select(annotations.c.id, annotations.c.task, annotations.c.prediction)
    lacking = (annotations.c.prediction.is_not(None), annotations.c.suggestion.is_(None))
    return [tuple(row) for row in db.execute(query.where(*_own(annotations, project), _IS_GOLD, *lacking))]
