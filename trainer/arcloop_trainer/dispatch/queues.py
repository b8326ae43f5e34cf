"""Waking workers through RQ. Redis holds only job ids, so losing it loses nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime

import redis
from rq import Queue
from rq.exceptions import DuplicateJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from arcloop.errors import ArcloopError
from arcloop_projects.store import records

CPU_QUEUE, GPU_QUEUE = "arcloop", "arcloop-gpu"
LONG_QUEUE = "arcloop-long"  # for jobs that would like a GPU, while no worker has one
_TIMEOUT = 7 * 86_400  # leases notice a dead worker; RQ's default of 180 s would cut off a live one
_TIME_TO_CLAIM = 20.0


def connect_redis(url: str, *, timeout: float | None = 3) -> redis.Redis:
    """A client that connects when first used."""
    try:
        return redis.Redis.from_url(url, socket_connect_timeout=3, socket_timeout=timeout)
    except ValueError:
        raise ArcloopError("The Redis URL must start with redis://, rediss:// or unix://.") from None


def _is_coming(job: Job | None, queue: Queue) -> bool:
    if job is None or job.origin != queue.name:
        return False
    status = job.get_status(refresh=False)
    if status == JobStatus.QUEUED:  # a worker that dies just after taking a job leaves it marked as queued
        return queue.get_job_position(job) is not None
    return (
        status == JobStatus.STARTED
        and (datetime.now(UTC) - (job.started_at or job.created_at)).total_seconds() < _TIME_TO_CLAIM
    )


def enqueue(connection: redis.Redis, waiting: Sequence[records.Job], *, gpu_workers: bool) -> None:
    """Make sure that each waiting job is in RQ, once. Two copies would do no harm: only one can claim it."""
    ids = [f"arcloop-{job.id}-{job.claim}" for job in waiting]
    for job, id_, known in zip(waiting, ids, Job.fetch_many(ids, connection, serializer=JSONSerializer), strict=True):
        name = (GPU_QUEUE if gpu_workers else LONG_QUEUE) if job.gpu else CPU_QUEUE
        queue = Queue(name, connection, serializer=JSONSerializer)
        if _is_coming(known, queue):
            continue
        if known:
            known.delete()
        try:
            queue.enqueue(
                "arcloop_trainer.dispatch.worker.perform",
                job.id,
                job_id=id_,
                unique=True,
                job_timeout=_TIMEOUT,
                result_ttl=60,
                failure_ttl=3600,
                at_front=job.kind != records.JobKind.MEMBER,  # these are short, and people wait for them
            )
        except DuplicateJobError:
            continue  # another backend was quicker
