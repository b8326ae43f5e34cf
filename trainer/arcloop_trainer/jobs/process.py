"""Running one job in this process: `python -m arcloop_trainer.jobs.process ID`.

Every job gets a fresh process, so the worker never holds torch or CUDA, and memory is given back.
"""

import logging
import os
import sys
import time
from contextlib import suppress

from arcloop.processes import log_to_stderr, when_parent_ends
from arcloop.settings import load_settings
from arcloop.store import jobs
from arcloop.store.database import Database, StoreError
from arcloop.store.records import JobState
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.steps import work_of

log = logging.getLogger("arcloop_trainer.jobs.process")


def _hand_back(context: JobContext) -> None:
    """The worker is gone: let another take the job at once. It resumes from its checkpoint."""
    with suppress(StoreError), context.database.write() as db:
        jobs.update_held(db, context.job, state=JobState.WAITING)
    os._exit(1)


def _stop(context: JobContext) -> None:
    log.warning("Job %s lost its lease, or its run was cancelled, so it stops.", context.job.id)
    os._exit(1)


def run_job(job_id: str) -> None:
    """Claim the job and do it. Nothing happens if another process has it."""
    settings = load_settings(None, os.environ)
    database = Database(settings.database)
    with database.write() as db:
        job = jobs.claim(db, job_id, settings.lease_seconds)
    if job is None:
        return
    context, started = JobContext(settings, database, job), time.monotonic()
    when_parent_ends(lambda: _hand_back(context))
    # The import is part of the work, so that the lease is renewed meanwhile.
    if context.perform(lambda _: work_of(job.kind)(context), when_lost=lambda: _stop(context)):
        log.info("The %s job %s took %.1f s.", job.kind, job.id, time.monotonic() - started)


if __name__ == "__main__":
    log_to_stderr()
    try:
        run_job(sys.argv[1])
    except StoreError as failure:
        log.error("%s", failure)
    os._exit(0)  # torch takes a second to tear down, and nothing is left to save
