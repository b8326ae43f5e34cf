"""A backup is a folder with an SQLite copy of the store and the kept models, whichever database is in use."""

import shutil
from pathlib import Path

import sqlalchemy as sa

from arcloop.errors import ArcloopError
from arcloop.files import new_folder
from arcloop.store import tables
from arcloop.store.database import Database

_DATABASE, _MODELS = "arcloop.db", "models"


def _copy(source: Database, source_models: Path, target: Database, target_models: Path) -> None:
    with source.read() as reading, target.write() as writing:
        if writing.scalar(sa.select(sa.func.count()).select_from(tables.projects)):
            raise ArcloopError(f"The database {target.name} already holds projects. Restore into an empty one.")
        for folder in reading.scalars(sa.select(tables.versions.c.folder).where(tables.versions.c.folder.is_not(None))):
            shutil.copytree(source_models / folder, target_models / folder, dirs_exist_ok=True)
        for table in tables.metadata.sorted_tables:
            if table not in (tables.jobs, tables.workers):  # a run that lacks its jobs starts again
                for rows in reading.execute(sa.select(table)).mappings().partitions(500):
                    writing.execute(sa.insert(table), [dict(row) for row in rows])


def back_up(database: Database, models: Path, out: Path) -> None:
    """Safe while everything runs: it copies one consistent view."""
    with new_folder(out, durable=True) as staging:
        staging.chmod(0o700)
        copy = Database(f"sqlite:///{staging / _DATABASE}")
        try:
            _copy(database, models, copy, staging / _MODELS)
        finally:
            copy.close()


def restore(backup: Path, database: Database, models: Path) -> None:
    if not (backup / _DATABASE).is_file():
        raise ArcloopError(f"{backup} is not a backup: it has no {_DATABASE}.")
    copy = Database(f"sqlite:///{backup / _DATABASE}")
    try:
        _copy(copy, backup / _MODELS, database, models)
    finally:
        copy.close()
