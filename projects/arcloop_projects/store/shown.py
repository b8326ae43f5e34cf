"""What each task was shown. Label Studio's events do not say, and its own copy changes when we update it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import Shown
from arcloop_projects.store.database import in_chunks, now
from arcloop_projects.store.tables import DELETED, shown, tasks

KEPT = 8  # for each task: an annotator may have opened it several updates ago
_FIELDS = [shown.c[field.name] for field in fields(Shown)]


def history(db: Connection, project: int, task_ids: Iterable[int]) -> dict[int, list[Shown]]:
    """Each task's suggestions, the oldest first. A task that was shown none is left out."""
    query = sa.select(*_FIELDS).where(shown.c.project == project).order_by(shown.c.number)
    found = defaultdict(list)
    for chunk in in_chunks(task_ids):
        for row in db.execute(query.where(shown.c.task.in_(chunk))).mappings():
            found[row["task"]].append(Shown(**row))
    return dict(found)


def latest(db: Connection, project: int, task_ids: Iterable[int]) -> dict[int, Shown]:
    """Each task's newest suggestion."""
    other = shown.alias()
    newest = sa.select(sa.func.max(other.c.number)).where(other.c.project == project, other.c.task == shown.c.task)
    query = sa.select(*_FIELDS).where(shown.c.project == project, shown.c.number == newest.scalar_subquery())
    return {
        row["task"]: Shown(**row)
        for chunk in in_chunks(task_ids)
        for row in db.execute(query.where(shown.c.task.in_(chunk))).mappings()
    }


def add(db: Connection, project: int, records: Sequence[Shown]) -> None:
    """Keep these, unless a task's newest is the same or the task was deleted. Old ones beyond KEPT go."""
    by_task = {record.task: record for record in records}
    before, moment = latest(db, project, by_task), now(db)
    for chunk in in_chunks(by_task):
        own = (shown.c.project == project, shown.c.task.in_(chunk))
        counted = sa.select(shown.c.task, sa.func.max(shown.c.number)).where(*own).group_by(shown.c.task)
        numbers = dict(db.execute(counted).all())
        deleted = sa.select(tasks.c.id).where(tasks.c.project == project, tasks.c.state == DELETED)
        unwanted = set(db.scalars(deleted.where(tasks.c.id.in_(chunk))))
        unwanted |= {task for task in chunk if task in before and replace(before[task], at=0) == by_task[task]}
        rows = [
            {**vars(by_task[task]), "project": project, "number": numbers.get(task, 0) + 1, "at": moment}
            for task in chunk
            if task not in unwanted
        ]
        if rows:
            db.execute(sa.insert(shown), rows)
        for row in rows:
            if row["number"] > KEPT:
                outdated = sa.delete(shown).filter_by(project=project, task=row["task"])
                db.execute(outdated.where(shown.c.number <= row["number"] - KEPT))


def erase(db: Connection, project: int, task_ids: Iterable[int]) -> None:
    """Forget all that these tasks were shown."""
    for chunk in in_chunks(task_ids):
        db.execute(sa.delete(shown).where(shown.c.project == project, shown.c.task.in_(chunk)))
