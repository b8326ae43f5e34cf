"""Removing every row of a project, and removing deleted texts from the database's files.

A deleted row stays readable in SQLite's journal, and here and there in its pages even with `secure_delete`. On
PostgreSQL it stays in the table's file. So a deletion notes its `residue`, and `scrub` then rewrites the files.
"""

import time

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store import tables
from arcloop_projects.store.database import Database, in_chunks, now
from arcloop_projects.store.records import Project
from arcloop_projects.store.tables import residue

_LARGE = (
    tables.shown.c.task,
    tables.annotations.c.task,
    tables.efforts.c.task,
    tables.remarks.c.task,
    tables.task_counts.c.task,
    tables.tasks.c.id,
)
_PAUSE = 0.5


def erase(database: Database, project: Project) -> None:
    """The tasks go a few hundred at a time, so that other projects' webhooks do not wait. Safe to repeat."""
    key = project.key
    with database.read() as db:
        task_ids = db.scalars(sa.select(tables.tasks.c.id).filter_by(project=key)).all()
    for chunk in in_chunks(task_ids):
        with database.write() as db:
            for column in _LARGE:
                db.execute(sa.delete(column.table).where(column.table.c.project == key, column.in_(chunk)))
    with database.write() as db:
        for table in reversed(tables.metadata.sorted_tables):
            if "project" in table.c:
                db.execute(sa.delete(table).filter_by(project=key))
        if db.execute(sa.delete(tables.projects).filter_by(key=key)).rowcount:
            db.execute(sa.insert(tables.erased).values(key=key, number=project.number, created=project.created))
        note_residue(db, key)


def erased_keys(db: Connection) -> list[int]:
    """The keys that erased projects had."""
    return list(db.scalars(sa.select(tables.erased.c.key)))


def note_residue(db: Connection, key: int) -> None:
    """Call this in the transaction that deletes or overwrites one of a project's texts."""
    db.execute(sa.delete(residue).filter_by(key=key))
    db.execute(sa.insert(residue).values(key=key, deleted=now(db), rewritten=False))


def with_residue(db: Connection) -> dict[int, float]:
    """From the key of each project that awaits a scrub to the time of its last deletion."""
    return dict(db.execute(sa.select(residue.c.key, residue.c.deleted)).all())


def scrub(database: Database, seconds: float = 0) -> bool:
    """Whether the files are free of all that was deleted before this call. Writers wait while they are rewritten.

    Whoever is reading an earlier state needs that state kept. They are waited for, up to `seconds`.
    """
    deadline = time.monotonic() + seconds
    while not _try_scrub(database):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_PAUSE)
    return True


def _may_hold_text(table: sa.Table) -> bool:
    return table is not tables.workers and any(isinstance(column.type, sa.JSON) for column in table.c)


def _try_scrub(database: Database) -> bool:
    with database.read() as db:
        rows = db.execute(sa.select(residue)).all()
    if not rows:
        return True
    these = sa.tuple_(residue.c.key, residue.c.deleted).in_([(row.key, row.deleted) for row in rows])
    if not all(row.rewritten for row in rows):
        if not database.rewrite(table for table in tables.metadata.sorted_tables if _may_hold_text(table)):
            return False
        with database.write() as db:
            db.execute(sa.update(residue).where(these).values(rewritten=True))
    if not database.empty_journal():
        return False
    with database.write() as db:
        db.execute(sa.delete(residue).where(these))
    return True
