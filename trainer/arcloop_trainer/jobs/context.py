"""What a job works with: its lease, and the places that its run uses."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from arcloop.errors import ArcloopError, describe
from arcloop.settings import Settings
from arcloop_projects.folders import project_folder
from arcloop_projects.store import jobs
from arcloop_projects.store.database import Database, StoreError, now
from arcloop_projects.store.records import Job, JobState

log = logging.getLogger(__name__)


class LeaseLost(ArcloopError):
    """Another worker may have the job by now, or its run was cancelled, so this one must publish nothing."""


@dataclass
class JobContext:
    """A claimed job. Whatever sets `progress`, from 0 to 1, is shown to users."""

    settings: Settings
    database: Database
    job: Job
    progress: float = 0.0
    finished: bool = False

    @property
    def run_id(self) -> int:
        """The id of the job's run."""
        assert self.job.run is not None
        return self.job.run

    @property
    def work(self) -> Path:
        """The folder that the run's jobs share."""
        return project_folder(self.settings, self.job.project) / f"work-{self.run_id}"

    @contextmanager
    def finishing(self) -> Iterator[Connection]:
        """A transaction that ends the job and publishes its results, if it still holds the lease."""
        with self.database.write() as db:
            if not jobs.update_held(db, self.job, state=JobState.DONE, progress=1, until=now(db)):
                raise LeaseLost(f"Job {self.job.id} lost its lease.")
            self.finished = True
            yield db

    def perform(self, work: Callable[["JobContext"], None], when_lost: Callable[[], object] = lambda: None) -> bool:
        """Do the work while renewing the lease, and say whether it succeeded. A failure is recorded, not raised."""
        ended = threading.Event()
        threading.Thread(target=self._keep_lease, args=(ended, when_lost), daemon=True).start()
        try:
            work(self)
        except LeaseLost as error:
            log.warning("%s", error)
        except Exception as error:
            log.error("The %s job %s failed: %s", self.job.kind, self.job.id, describe(error))
            self.finished = True
            with suppress(StoreError), self.database.write() as db:
                jobs.update_held(db, self.job, state=JobState.FAILED, error=describe(error), until=now(db))
        else:
            return True
        finally:
            ended.set()
        return False

    def _keep_lease(self, ended: threading.Event, when_lost: Callable[[], object]) -> None:
        lease = self.settings.lease_seconds
        while not ended.wait(min(2.0, lease / 5)):
            with suppress(StoreError), self.database.write() as db:  # if it stays down, the lease runs out
                held = jobs.update_held(db, self.job, until=now(db) + lease, progress=self.progress)
                if not held and not self.finished:
                    when_lost()
