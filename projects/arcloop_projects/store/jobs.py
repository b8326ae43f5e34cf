"""Jobs, and the workers that do them. A job is held under a lease, and only its holder's word counts."""

import uuid
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping

from arcloop_projects.store.database import now
from arcloop_projects.store.records import Job, JobKind, JobState, WorkerRecord
from arcloop_projects.store.tables import jobs, workers

MAX_LOST = 3
WORKER_SILENCE = 15.0  # seconds after which a worker counts as gone


def _job(row: RowMapping) -> Job:
    return Job(**{**row, "kind": JobKind(row["kind"]), "state": JobState(row["state"])})


def add_job(db: Connection, project: int, kind: JobKind, **values: Any) -> None:
    """Add a waiting job. `values` may give its `run`, its `member` and `gpu`."""
    db.execute(sa.insert(jobs).values(id=uuid.uuid4().hex, project=project, kind=kind, created=now(db), **values))


def find_jobs(db: Connection, **wanted: Any) -> list[Job]:
    """The jobs whose fields have these values, the oldest first."""
    query = sa.select(jobs).filter_by(**wanted).order_by(jobs.c.created, jobs.c.member)
    return [_job(row) for row in db.execute(query).mappings()]


def remove_of_run(db: Connection, run: int) -> None:
    """Remove a run's jobs, whatever their state."""
    db.execute(sa.delete(jobs).where(jobs.c.run == run))


def remove_of_project(db: Connection, project: int) -> None:
    """Remove all of a project's jobs. One that is running loses its lease, and stops."""
    db.execute(sa.delete(jobs).where(jobs.c.project == project))


def request_job(db: Connection, project: int, kind: JobKind) -> bool:
    """Add a job that belongs to no run, unless one of its kind is waiting or running."""
    if any(job.state in (JobState.WAITING, JobState.RUNNING) for job in find_jobs(db, project=project, kind=kind)):
        return False
    db.execute(sa.delete(jobs).filter_by(project=project, kind=kind))
    add_job(db, project, kind)
    return True


def claim(db: Connection, job: str, lease: float) -> Job | None:
    """Take a job for `lease` seconds. None if it is not waiting."""
    waiting = sa.update(jobs).filter_by(id=job, state=JobState.WAITING)
    taken = waiting.values(state=JobState.RUNNING, claim=jobs.c.claim + 1, until=now(db) + lease).returning(jobs)
    row = db.execute(taken).mappings().first()
    return _job(row) if row else None


def update_held(db: Connection, job: Job, **values: Any) -> bool:
    """Change a claimed job, and say whether this claim still holds it."""
    held = sa.update(jobs).filter_by(id=job.id, claim=job.claim, state=JobState.RUNNING)
    return db.execute(held.values(**values)).rowcount == 1


def expire_leases(db: Connection) -> None:
    """Offer again each job whose holder has fallen silent, or fail it if that keeps happening."""
    moment = now(db)
    for job in find_jobs(db, state=JobState.RUNNING):
        if job.until >= moment:
            continue
        if job.n_lost + 1 < MAX_LOST:
            update_held(db, job, state=JobState.WAITING, n_lost=job.n_lost + 1)
        else:
            error = f"Its worker died {MAX_LOST} times. It may be out of memory or disk."
            update_held(db, job, state=JobState.FAILED, error=error)


def report_worker(db: Connection, name: str, queues: list[str], *, cuda: bool) -> None:
    """Record that a worker is alive, and forget those that have been silent for a day."""
    db.execute(sa.delete(workers).where(sa.or_(workers.c.name == name, workers.c.seen < now(db) - 86_400)))
    db.execute(sa.insert(workers).values(name=name, queues=queues, cuda=cuda, seen=now(db)))


def remove_worker(db: Connection, name: str) -> None:
    """Forget a worker that is stopping."""
    db.execute(sa.delete(workers).where(workers.c.name == name))


def live_workers(db: Connection) -> list[WorkerRecord]:
    """Those heard from lately, by name."""
    query = sa.select(workers).where(workers.c.seen > now(db) - WORKER_SILENCE).order_by(workers.c.name)
    return [WorkerRecord(**row) for row in db.execute(query).mappings()]
