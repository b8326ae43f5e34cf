"""Running one job in this process: `python -m arcloop_trainer.jobs.process ID`.

Every job gets a fresh process, so the worker never holds torch or CUDA, and memory is given back.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from arcloop.errors import describe
from arcloop.processes import log_to_stderr, when_parent_ends
from arcloop.settings import load_settings
from arcloop.store import runs
from arcloop.store.database import Database, StoreError, now
from arcloop_trainer.jobs.context import JobContext, LeaseLost

log = logging.getLogger("arcloop_trainer.jobs.process")
# By name, so that a job imports only what it needs: torch takes seconds.
_WORK = {
    "prepare": ("jobs.prepare", "prepare"),
    "member": ("jobs.compare", "member"),
    "finish": ("jobs.compare", "finish"),
    "refresh": ("jobs.refresh", "refresh"),
    "audit": ("jobs.audit", "audit_job"),
}


def _work_of(kind: str) -> Callable[[JobContext], None]:
    module, function = _WORK[kind]
    work: Callable[[JobContext], None] = getattr(import_module(f"arcloop_trainer.{module}"), function)
    return work


def _keep_lease(context: JobContext) -> None:
    lease = context.settings.lease_seconds
    while True:
        time.sleep(min(2.0, lease / 5))
        with suppress(StoreError), context.database.write() as db:  # if it stays down, the lease runs out
            held = runs.update_held(db, context.job, until=now(db) + lease, progress=context.progress)
            if not held and not context.finished:
                log.warning("Job %s lost its lease, and stops.", context.job.id)
                os._exit(1)


def _hand_back(context: JobContext) -> None:
    """The worker is gone: let another take the job at once. It resumes from its checkpoint."""
    with suppress(StoreError), context.database.write() as db:
        runs.update_held(db, context.job, state="waiting")
    os._exit(1)


def run_job(job_id: str) -> None:
    settings = load_settings(None, os.environ)
    database = Database(settings.database)
    with database.write() as db:
        job = runs.claim(db, job_id, settings.lease_seconds)
    if job is None:
        return
    context = JobContext(settings, database, job)
    threading.Thread(target=_keep_lease, args=(context,), daemon=True).start()
    when_parent_ends(lambda: _hand_back(context))
    started = time.monotonic()
    try:
        _work_of(job.kind)(context)
    except LeaseLost as error:
        log.warning("%s", error)
    except Exception as error:
        log.error("The %s job %s failed: %s", job.kind, job.id, describe(error))
        context.finished = True
        with suppress(StoreError), database.write() as db:
            runs.update_held(db, job, state="failed", error=describe(error), until=now(db))
    else:
        log.info("The %s job %s took %.1f s.", job.kind, job.id, time.monotonic() - started)


if __name__ == "__main__":
    log_to_stderr()
    try:
        run_job(sys.argv[1])
    except StoreError as failure:
        log.error("%s", failure)
    os._exit(0)  # torch takes a second to tear down, and nothing is left to save
