"""Annotations that Label Studio no longer has, although it never announced their deletion.

That is what a restore from an older backup looks like. Label Studio then gives their ids out again, so each is kept
here with its own text and author, and is known by its content. It is no part of the gold while it is here.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.system.digests import json_digest
from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_projects.store import people
from arcloop_projects.store.database import in_chunks, now
from arcloop_projects.store.people import Person
from arcloop_projects.store.tables import lost

_FIELDS = [field.name for field in fields(AnnotationRecord)]
_EVENT_DELAY = 60.0  # seconds. A reading may miss something whose deletion is about to be announced


@dataclass(frozen=True, kw_only=True)
class Lost:
    """One annotation, with its task as that was then. `author` is None if their account was never read."""

    digest: str
    task: TaskRecord
    annotation: AnnotationRecord
    author: Person | None

    @property
    def author_name(self) -> str:
        """As `people.names` would give it."""
        return self.author.name if self.author else people.Names()[self.annotation.annotator]


def digest_of(data: Mapping[str, Any], annotation: AnnotationRecord) -> str:
    """Equal for the same person's same work on the same text, whatever its ids and times."""
    return json_digest([data, annotation.annotator, annotation.ground_truth, annotation.result])


def keep(db: Connection, project: int, found: Iterable[tuple[TaskRecord, AnnotationRecord]]) -> None:
    """Keep those that are a person's work. Skips, and predictions that nobody has looked at, are not."""
    known, moment = people.of(db, project), now(db)
    for task, annotation in found:
        if not annotation.is_gold:
            continue
        author = known.get(annotation.annotator)
        digest = digest_of(task.data, annotation)
        drop(db, project, [digest])
        values = {
            "task": task.id,
            "task_created": task.created,
            "annotation": annotation.id,
            "data": task.data,
            "overlap": task.overlap,
            "record": vars(annotation),
            "author": author._asdict() if author and author.may_have_made(annotation) else None,
        }
        db.execute(sa.insert(lost).values(project=project, digest=digest, noticed=moment, **values))


def of(db: Connection, project: int, digests: Iterable[str] | None = None) -> Iterator[Lost]:
    """All of a project's, by task, or those with these digests."""
    query = sa.select(lost).filter_by(project=project).order_by(lost.c.task_created, lost.c.task, lost.c.annotation)
    for part in [query] if digests is None else (query.where(lost.c.digest.in_(c)) for c in in_chunks(digests)):
        for row in db.execute(part):
            yield Lost(
                digest=row.digest,
                task=TaskRecord(id=row.task, data=row.data, created=row.task_created, updated=0, overlap=row.overlap),
                annotation=AnnotationRecord(**{name: row.record[name] for name in _FIELDS if name in row.record}),
                author=Person(**row.author) if row.author else None,
            )


def count(db: Connection, project: int) -> int:
    """How many annotations the project has lost."""
    return db.scalar(sa.select(sa.func.count()).select_from(lost).filter_by(project=project)) or 0


def drop(db: Connection, project: int, digests: Iterable[str]) -> None:
    """Forget these."""
    for chunk in in_chunks(digests):
        db.execute(sa.delete(lost).where(lost.c.project == project, lost.c.digest.in_(chunk)))


def drop_of_tasks(db: Connection, project: int, tasks: Iterable[tuple[int, float]]) -> None:
    """Forget all that was lost from these tasks, each given by its id and the time of its making."""
    for chunk in in_chunks(tasks):
        own = sa.tuple_(lost.c.task, lost.c.task_created).in_(chunk)
        db.execute(sa.delete(lost).where(lost.c.project == project, own))


def drop_recent(db: Connection, project: int, column: sa.Column[int], ids: Iterable[int]) -> None:
    """Forget what a reading took for lost a moment before its deletion was announced."""
    recent = sa.delete(lost).where(lost.c.project == project, lost.c.noticed > now(db) - _EVENT_DELAY)
    for chunk in in_chunks(ids):
        db.execute(recent.where(column.in_(chunk)))
