"""Opening the database, and its two kinds of transaction."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.exc import ArgumentError, DBAPIError

from arcloop.errors import ArcloopError

FORMAT_VERSION = "3"
_WRITE_LOCK = 0x4172636C  # PostgreSQL's advisory locks are numbers
# Whether another session of PostgreSQL may still see rows that were deleted before the given transaction.
_OLDER_READERS = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
    AND pid != pg_backend_pid() AND backend_type = 'client backend' AND age(backend_xmin) > age(CAST(:xid AS xid))"""
_LOCK_NOT_AVAILABLE = "55P03"
Item = TypeVar("Item")


class StoreError(ArcloopError):
    """The database cannot be reached, read or written."""


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by hand
    for attempt in range(100):  # two processes switching a new file to WAL ignore the busy timeout
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or attempt == 99:
                raise
            time.sleep(0.05)
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    """Writers take turns, on PostgreSQL as on SQLite, so a write may rely on what it has just read."""

    def __init__(self, url: str) -> None:
        try:
            address = sa.make_url(url.replace("postgres://", "postgresql://", 1))
            self.is_sqlite = address.get_backend_name() == "sqlite"
            if not self.is_sqlite and address.get_backend_name() != "postgresql":
                raise ArgumentError
            arguments = {"timeout": 30, "check_same_thread": False} if self.is_sqlite else {"connect_timeout": 5}
            self.engine = sa.create_engine(
                address, connect_args=arguments, hide_parameters=True, max_overflow=25, pool_pre_ping=not self.is_sqlite
            )
        except (ArgumentError, ValueError):
            raise StoreError(
                "The database URL must look like sqlite:///path or postgresql://user:password@host/name."
            ) from None
        except ImportError:
            raise StoreError("PostgreSQL needs a driver: install Arcloop with its `postgres` extra.") from None
        self.name = address.database if self.is_sqlite else f"{address.host or 'localhost'}/{address.database}"
        if self.is_sqlite:
            Path(address.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite takes an empty file for an empty database, and gives its journals the same mode.
            if not Path(address.database or "").exists():
                Path(address.database or "").touch(mode=0o600)
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        self._turn = threading.Lock()  # fairer and quicker than SQLite's own sleep and retry
        self._migrate()

    @contextmanager
    def _transaction(self, *statements: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                for statement in statements:
                    connection.exec_driver_sql(statement)
                yield connection
        except DBAPIError as error:
            raise self._failure(error) from None

    def _failure(self, error: DBAPIError) -> StoreError:
        cause = str(error.orig).partition("\n")[0]  # later lines may quote a row
        return StoreError(f"The database {self.name} failed: {cause}")

    @contextmanager
    def _outside_transactions(self) -> Iterator[Connection]:
        """A connection that is thrown away afterwards, with whatever was set on it."""
        try:
            with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                try:
                    yield connection
                finally:
                    connection.invalidate()
        except DBAPIError as error:
            raise self._failure(error) from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view. It never waits for a writer."""
        with self._transaction("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """On disk when the block ends."""
        begin = (
            ["BEGIN IMMEDIATE"]
            if self.is_sqlite
            else [
                "SET LOCAL idle_in_transaction_session_timeout = '60s'",
                f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})",
            ]
        )
        with self._turn, self._transaction(*begin) as db:
            yield db

    def rewrite(self, tables: Iterable[sa.Table]) -> bool:
        """Write the files afresh, with nothing but today's rows. False if a reader of PostgreSQL is in the way."""
        if self.is_sqlite:
            with self._turn, self._outside_transactions() as db:
                db.exec_driver_sql("VACUUM")
            return True
        with self._outside_transactions() as db:
            xid = db.scalar(sa.text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))
            time.sleep(0.2)  # for the short transactions to end
            if db.scalar(sa.text(_OLDER_READERS), {"xid": xid}):
                return False
            db.exec_driver_sql("SET lock_timeout = 500")  # all others queue behind a request for a whole table
            try:
                for table in tables:
                    db.exec_driver_sql(f"VACUUM FULL {table.name}")
            except DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                    raise
                return False
        return True

    def empty_journal(self) -> bool:
        """False if a reader still needs SQLite's journal. PostgreSQL's own is its administrator's to keep."""
        if not self.is_sqlite:
            return True
        with self._outside_transactions() as db:
            db.exec_driver_sql("PRAGMA busy_timeout = 100")  # it holds up writers while it waits for readers
            return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    def close(self) -> None:
        """Give back every connection."""
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.read() as db:
            known = sa.inspect(db).has_table("alembic_version")
            found = db.scalar(sa.text("SELECT version_num FROM alembic_version")) if known else None
        if found == FORMAT_VERSION:
            return
        if found and (not found.isdigit() or int(found) > int(FORMAT_VERSION)):
            raise StoreError(
                f"The database {self.name} has format {found}; "
                f"this Arcloop reads up to {FORMAT_VERSION}. Upgrade Arcloop."
            )
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.write() as db:
            settings.attributes["connection"] = db
            command.upgrade(settings, "head")


def in_chunks(ids: Iterable[Item]) -> Iterator[list[Item]]:
    """The distinct ids, few enough at a time for one statement's parameters."""
    distinct = list(dict.fromkeys(ids))
    return (distinct[start : start + 500] for start in range(0, len(distinct), 500))


def now(db: Connection) -> float:
    """The database's clock, so that hosts need not agree on the time."""
    if db.dialect.name == "sqlite":
        return time.time()
    return float(db.scalar(sa.text("SELECT extract(epoch FROM clock_timestamp())")))


def next_number(db: Connection, column: sa.Column[Any], *conditions: Any) -> int:
    """Safe inside `write`. With no sequences, a backup restores into either kind of database."""
    return int(db.scalar(sa.select(sa.func.max(column)).where(*conditions)) or 0) + 1
