"""Removing every row of a project."""

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_projects.store import tables
from arcloop_projects.store.database import Database, in_chunks

_LARGE = (
    tables.shown.c.task,
    tables.annotations.c.task,
    tables.efforts.c.task,
    tables.remarks.c.task,
    tables.task_counts.c.task,
    tables.tasks.c.id,
)


def erase(database: Database, key: int) -> None:
    """The tasks go a few hundred at a time, so that other projects' webhooks do not wait. Safe to repeat."""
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
            db.execute(sa.insert(tables.erased).values(key=key))
    if database.is_sqlite:  # its journal still holds the pages as they were
        with database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 500")  # it holds up writers while it waits for readers
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
            connection.invalidate()


def erased_keys(db: Connection) -> list[int]:
    """The keys that erased projects had."""
    return list(db.scalars(sa.select(tables.erased.c.key)))
