"""Renaming labels in the store's rows. That is no correction, so no revision rises and no run becomes due."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop_labelstudio.records import AnnotationRecord
from arcloop_projects.store.tables import annotations, shown, tasks, versions

Conversions = Mapping[str, Callable[[Any], Any]]  # by column. None is never converted


def _convert(db: Connection, table: sa.Table, project: int, some: Collection[int], conversions: Conversions) -> None:
    keys = list(table.primary_key)
    query = sa.select(*keys, *(table.c[name] for name in conversions)).filter_by(project=project)
    for row in db.execute(query.where(table.c.task.in_(some))).mappings().all():
        values = {name: convert(row[name]) for name, convert in conversions.items() if row[name] is not None}
        if any(value != row[name] for name, value in values.items()):
            db.execute(sa.update(table).where(*(key == row[key.name] for key in keys)).values(values))


def convert_context(db: Connection, project: int, some: Collection[int], conversions: Conversions) -> None:
    """Change what the store alone knows of the annotations of these tasks."""
    _convert(db, annotations, project, some, conversions)


def convert_shown(db: Connection, project: int, some: Collection[int], convert: Callable[[Any], Any]) -> None:
    """Change the packed documents that these tasks were shown."""
    _convert(db, shown, project, some, {"document": convert, "unaided": convert})


def expect_result(db: Connection, project: int, record: AnnotationRecord, result: list[Any]) -> None:
    """Give this version of the annotation the result that Label Studio is about to report for it, stamped."""
    same = {"project": project, "id": record.id, "created": record.created, "updated": record.updated}
    if row := db.execute(sa.select(annotations.c.guesses).filter_by(**same)).first():
        db.execute(sa.update(annotations).filter_by(**same).values(result=result, guesses=row.guesses or []))


def expect_data(db: Connection, project: int, task: int, before: dict[str, Any], after: dict[str, Any]) -> None:
    """The same for a task's data."""
    if db.scalar(sa.select(tasks.c.data).filter_by(project=project, id=task)) == before:
        db.execute(sa.update(tasks).filter_by(project=project, id=task).values(data=after))


def move_version(db: Connection, project: int, number: int, folder: str | None, report: dict[str, Any]) -> None:
    """Give a version another folder and report."""
    db.execute(sa.update(versions).filter_by(project=project, number=number).values(folder=folder, report=report))
