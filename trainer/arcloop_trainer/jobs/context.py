"""What a job works with: its lease, and the places that its run uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop.store import runs
from arcloop.store.database import Database, now


class LeaseLost(ArcloopError):
    """Another worker may have the job by now, so this one must publish nothing."""


def project_folder(settings: Settings, project: int) -> Path:
    return settings.models / f"project-{project}"


@dataclass
class JobContext:
    settings: Settings
    database: Database
    job: Any  # the claimed row
    progress: float = 0.0
    finished: bool = False

    @property
    def work(self) -> Path:
        return project_folder(self.settings, self.job.project) / f"work-{self.job.run}"

    @contextmanager
    def finishing(self) -> Iterator[Connection]:
        """A transaction that ends the job and publishes its results, if it still holds the lease."""
        with self.database.write() as db:
            if not runs.update_held(db, self.job, state="done", progress=1, until=now(db)):
                raise LeaseLost(f"Job {self.job.id} lost its lease.")
            self.finished = True
            yield db
