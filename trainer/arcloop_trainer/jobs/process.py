"""The process that does a worker's jobs, so that the worker never holds torch or CUDA.

The worker writes a job's id to its standard input. It reads one byte when the job is taken, and one when it is over.
The process waits a moment for the run's next job, as importing torch again would take seconds. Otherwise it ends, and
so gives its memory back.
"""

import gc
import logging
import os
import queue
import sys
import time
from contextlib import suppress

from arcloop.settings import load_settings
from arcloop.system.processes import log_to_stderr, lower_priority, when_parent_ends
from arcloop_projects.folders import sweep_leftovers
from arcloop_projects.store import jobs, runs
from arcloop_projects.store.database import Database, StoreError
from arcloop_projects.store.records import JobKind, JobState, Track
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.steps import work_of

log = logging.getLogger("arcloop_trainer.jobs.process")
_IDLE_SECONDS = 5.0
_HAVE_SUCCESSORS = (JobKind.PREPARE, JobKind.PRETRAIN, JobKind.MEMBER)


def _sweep(context: JobContext) -> None:
    """A job may have written its texts after its run was cancelled, and no backend need be running."""
    with suppress(StoreError, OSError):
        sweep_leftovers(context.database, context.settings)


def _stop(context: JobContext) -> None:
    log.warning("Job %s lost its lease, or its run was cancelled, so it stops.", context.job.id)
    _sweep(context)
    os._exit(1)


class _Jobs:
    """The jobs that this process is given, one after another."""

    def __init__(self) -> None:
        self.ids: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.current: JobContext | None = None

    def hand_back(self) -> None:
        """The worker is gone: let another take the job at once. It resumes from its checkpoint."""
        if context := self.current:
            with suppress(StoreError), context.database.write() as db:
                jobs.update_held(db, context.job, state=JobState.WAITING)
        os._exit(1)

    def do(self, job_id: str) -> bool:
        """Claim the job and do it, unless another process has it. Say whether to stay for the next."""
        settings = load_settings(None, os.environ)
        database = Database(settings.database)
        with database.write() as db:
            if (job := jobs.claim(db, job_id, settings.lease_seconds)) is None:
                return False
            context = self.current = JobContext(settings, database, job)
            is_trial = job.run is not None and runs.by_id(db, job.run).track == Track.TRIAL
        if is_trial and job.gpu:
            lower_priority(os.getpid())  # a trial yields to the main runs, which people wait for
        started = time.monotonic()
        # The import is part of the work, so that the lease is renewed meanwhile.
        if succeeded := context.perform(lambda _: work_of(job.kind)(context), when_lost=lambda: _stop(context)):
            log.info("The %s job %s took %.1f s.", job.kind, job.id, time.monotonic() - started)
        else:
            _sweep(context)
        self.current = None
        database.close()
        holds_gpu = "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()
        return succeeded and job.kind in _HAVE_SUCCESSORS and not holds_gpu


def main() -> None:
    """Do the jobs that the worker sends."""
    replies = os.dup(1)
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    gc.set_threshold(50_000)  # at Python's own, frequent collections slow the import of torch
    log_to_stderr()
    given, stays = _Jobs(), True
    when_parent_ends(given.hand_back, given.ids.put)
    try:
        while stays:
            job_id = given.ids.get(timeout=_IDLE_SECONDS).decode()
            os.write(replies, b"+")
            stays = given.do(job_id)
            os.write(replies, b".")
            if stays:
                gc.collect()  # the last job's model, before the next one loads its own
    except StoreError as failure:
        log.error("%s", failure)
    except (queue.Empty, BrokenPipeError):
        pass
    os._exit(0)  # torch takes a second to tear down, and nothing is left to save


if __name__ == "__main__":
    main()
