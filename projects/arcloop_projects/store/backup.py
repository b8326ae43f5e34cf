"""A backup is a folder with an SQLite copy of the store and the kept models, whichever database is in use.

Restoring checks all of a backup before it writes anything, and never writes to the backup, which may be the last copy.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from arcloop.errors import ArcloopError, ModelError
from arcloop.models.encoders import INCLUDED, install_encoders
from arcloop.models.manifest import MANIFEST, check_model
from arcloop.system.files import checksum, new_folder, scratch_folder
from arcloop_projects.store import projects, tables, versions
from arcloop_projects.store.database import Database, StoreError
from arcloop_projects.store.records import Version

DATABASE, _MODELS = "arcloop.db", "models"
_CHECKSUM = "arcloop.db.sha256"  # backups by release 0.1.0 have none


class DamagedModel(NamedTuple):
    """A kept version whose files are not whole. `cause` names the file."""

    version: Version
    cause: str


def kept_versions(db: Connection) -> Iterator[tuple[Version, str]]:
    """Each version whose model is on disk, with its folder. Those of replaced projects are among them."""
    query = sa.select(tables.projects.c.key).order_by(tables.projects.c.key)
    for key in db.scalars(query).all():
        yield from ((version, version.folder) for version in versions.all_versions(db, key) if version.folder)


def damaged_models(db: Connection, models: Path) -> list[DamagedModel]:
    """Reads every file of every kept version."""
    found = []
    for version, folder in kept_versions(db):
        try:
            if Path(folder).is_absolute() or ".." in Path(folder).parts:
                raise ModelError(f"Version {version.number} names {folder}, which is outside {models}.")
            check_model(models / folder)
        except ModelError as error:
            found.append(DamagedModel(version, str(error)))
    return found


def sqlite_fault(path: Path) -> str | None:
    """What SQLite finds wrong with a store's file, if anything."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return "its pages do not fit together"
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
                return "it holds none of Arcloop's tables"
    except sqlite3.DatabaseError as error:
        return str(error)
    return None


def _forget(db: Connection, damaged: list[DamagedModel]) -> None:
    """Keep these versions' records, as if they were pruned. The last good version serves instead of one."""
    for version, _ in damaged:
        db.execute(
            sa.update(tables.versions).filter_by(project=version.project, number=version.number).values(folder=None)
        )
    for version, cause in damaged:
        if projects.by_key(db, version.project).serving == version.number:
            versions.withdraw(db, version, cause)


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        if table not in (tables.jobs, tables.workers, tables.residue):  # a run that lacks its jobs starts again
            query = sa.select(table).execution_options(yield_per=500)
            for rows in source.execute(query).mappings().partitions():
                target.execute(sa.insert(table), [dict(row) for row in rows])


def copy_files(source: Path, target: Path, *, but: tuple[str, ...] = ()) -> None:
    """All `but` those whose names begin so. Permissions stay behind, since a backup may have been made read-only."""
    target.mkdir(exist_ok=True)
    for file in filter(Path.is_file, source.rglob("*")):
        if not file.name.startswith(but):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _copy_folder(source: Path, target: Path) -> None:
    with new_folder(target, durable=True) as staging:
        copy_files(source, staging)


def back_up(
    database: Database, models: Path, out: Path, add: Callable[[Path], None] = lambda _: None
) -> list[DamagedModel]:
    """Copy one consistent view, while everything runs. `add` may put more in the folder. Returns the damaged models."""
    with new_folder(out, durable=True) as staging:
        with closing(Database(f"sqlite:///{staging / DATABASE}")) as copy, copy.write() as writing:
            with database.read() as reading:
                _copy_rows(reading, writing)
            damaged = damaged_models(writing, models)
            _forget(writing, damaged)
            for _, folder in kept_versions(writing):
                _copy_folder(models / folder, staging / _MODELS / folder)
        (staging / _CHECKSUM).write_text(f"{checksum(staging / DATABASE)}  {DATABASE}\n")
        add(staging)
    return damaged


@contextmanager
def opened_backup(backup: Path) -> Iterator[tuple[Database, list[DamagedModel]]]:
    """A copy of the backup's store in today's format, and its damaged models. Raises if the store is damaged."""
    original = backup / DATABASE
    if not original.is_file():
        raise ArcloopError(f"{backup} is not a backup: it has no {DATABASE}.")
    with scratch_folder() as scratch:
        file = Path(scratch, DATABASE)
        for name in (DATABASE, f"{DATABASE}-wal"):  # a copy of a home folder has its latest changes in the second
            if (backup / name).is_file():
                shutil.copyfile(backup / name, Path(scratch, name))
        found = checksum(file).encode()
        if fault := sqlite_fault(file):
            raise StoreError(f"{original} is damaged: {fault}. Use another backup.")
        if (backup / _CHECKSUM).is_file() and not (backup / _CHECKSUM).read_bytes().startswith(found):
            raise StoreError(
                f"{original} is damaged, or was changed after the backup was made. "
                f"Use another backup. To use this one as it is, delete {backup / _CHECKSUM}."
            )
        try:
            with closing(Database(f"sqlite:///{file}")) as store:
                with store.read() as db:
                    _read_every_row(db, original)
                    damaged = damaged_models(db, backup / _MODELS)
                yield store, damaged
        except StoreError as error:
            raise StoreError(str(error).replace(str(file), str(original))) from None


def _read_every_row(db: Connection, original: Path) -> None:
    for table in tables.metadata.sorted_tables:
        try:
            for _ in db.execute(sa.select(table).execution_options(yield_per=500)):
                pass
        except (ValueError, sa.exc.DBAPIError):  # their messages may quote a document
            raise StoreError(f"{original} is damaged: its {table.name} cannot be read. Use another backup.") from None


def _is_there_already(source: Path, target: Path) -> bool:
    """As when a store moves to PostgreSQL in the same home. Raises if another model has the name."""
    try:
        check_model(target)
    except ModelError:
        return False
    if checksum(source / MANIFEST) != checksum(target / MANIFEST):
        raise ArcloopError(f"{target} holds another model than the backup's. Move it away, or choose another --home.")
    return True


def restore(backup: Path, database_url: str, models: Path, *, skip_damaged_models: bool = False) -> list[DamagedModel]:
    """Fill an empty store. Damaged models are refused, or else left out and returned."""
    with opened_backup(backup) as (source, damaged):
        if damaged and not skip_damaged_models:
            causes = "".join(f"\n  {cause}" for _, cause in damaged)
            raise ModelError(
                f"Nothing was restored, because the backup's models are not whole:{causes}\n"
                "Its corrections are whole. To restore all but those models, add --skip-damaged-models."
            )
        with source.write() as db:
            _forget(db, damaged)
            folders = [folder for _, folder in kept_versions(db)]
        with closing(Database(database_url)) as target:
            with target.write() as db:
                _require_empty(db, target)
                db.execute(sa.delete(tables.erased))  # the backup's projects may have those keys
            install_encoders(backup / INCLUDED)
            for folder in [f for f in folders if not _is_there_already(backup / _MODELS / f, models / f)]:
                shutil.rmtree(models / folder, ignore_errors=True)  # what is left of a damaged one
                _copy_folder(backup / _MODELS / folder, models / folder)
            with source.read() as reading, target.write() as writing:
                _require_empty(writing, target)  # a running backend may have stored something meanwhile
                _copy_rows(reading, writing)
    return damaged


def _require_empty(db: Connection, database: Database) -> None:
    if db.scalar(sa.select(sa.func.count()).select_from(tables.projects)):
        raise ArcloopError(f"The database {database.name} already holds projects. Restore into an empty one.")
