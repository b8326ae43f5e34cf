"""Workers: on RQ where there is a Redis, else asking the store. Each hands its jobs to a child process."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import redis
from rq import SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from arcloop.settings import Settings
from arcloop.system.allocator import FOR_TRAINING
from arcloop.system.processes import lower_priority, share_cores, start_child
from arcloop_projects.store import jobs
from arcloop_projects.store.database import Database, StoreError
from arcloop_projects.store.records import JobKind
from arcloop_trainer.dispatch.queues import CPU_QUEUE, GPU_QUEUE, LONG_QUEUE, connect_redis
from arcloop_trainer.dispatch.scheduler import waiting_for_workers

log = logging.getLogger(__name__)
_HEARTBEAT, _POLL = 4.0, 0.5


class _Lane(threading.local):
    """The process that did this thread's last job."""

    child: subprocess.Popen[bytes] | None = None


_lane = _Lane()


def perform(job_id: str, home: str | None = None) -> None:
    """The function that RQ calls. The last job's process takes this one too, if it is still there."""
    if not (_lane.child and _hand_over(job_id, _lane.child)):
        _lane.child = _start_job_process(home)
        _hand_over(job_id, _lane.child)


def _start_job_process(home: str | None) -> subprocess.Popen[bytes]:
    """It leaves one core free, and yields to the backend on the others."""
    environment = {
        "OMP_NUM_THREADS": str(share_cores()[0]),
        **FOR_TRAINING,
        **os.environ,
        **({"ARCLOOP_HOME": home} if home else {}),
    }
    child = start_child([sys.executable, "-P", "-m", "arcloop_trainer.jobs.process"], environment, replies=True)
    threading.Thread(target=child.wait, daemon=True).start()  # it may end while no job is waited for
    lower_priority(child.pid)
    return child


def _hand_over(job_id: str, child: subprocess.Popen[bytes]) -> bool:
    """Wait until the process has done the job, or has ended. False if it ended without having taken the job."""
    assert child.stdin and child.stdout
    taken = False
    with suppress(BrokenPipeError, ValueError):  # the second if the worker is stopping, and has closed the pipe
        os.write(child.stdin.fileno(), job_id.encode())
        taken = bool(child.stdout.read(1))
        if child.stdout.read(1):
            return True
    child.stdin.close()
    child.stdout.close()
    return taken


def has_cuda(device: str) -> bool:
    """Asked of a child process, since CUDA must never be started in the worker itself."""
    if device.partition(":")[0] not in ("auto", "cuda") or not (
        shutil.which("nvidia-smi") or os.path.exists("/dev/nvidiactl")
    ):
        return False
    probe = "import sys; from arcloop.neural.devices import device_fault; sys.exit(device_fault('cuda'))"
    return subprocess.run([sys.executable, "-P", "-c", probe], capture_output=True, check=False).returncode == 0


class _RqWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty  # the default needs the main thread

    def _install_signal_handlers(self) -> None:
        """RQ would wait for a job's end before stopping. Ours resume elsewhere, so the command's handlers stay."""


class Worker:
    """Takes jobs and hands them to a child process. `queues` are RQ's; by default those that its device suits."""

    def __init__(self, settings: Settings, database: Database, queues: Sequence[str] = ()) -> None:
        self.settings, self.database, self._chosen = settings, database, list(queues)
        self.name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:4]}"

    @cached_property
    def cuda(self) -> bool:
        """Whether its jobs can use CUDA."""
        return has_cuda(self.settings.device)

    @property
    def queues(self) -> list[str]:
        """The queues that it listens on."""
        if not self.settings.redis_url:
            return ["local"]
        return self._chosen or ([GPU_QUEUE, CPU_QUEUE] if self.cuda else [CPU_QUEUE])

    def _report(self) -> None:
        queues, cuda = self.queues, self.cuda
        with suppress(StoreError), self.database.write() as db:
            jobs.report_worker(db, self.name, queues, cuda=cuda)

    def _beat(self) -> None:
        while True:
            time.sleep(_HEARTBEAT)
            self._report()

    def leave(self) -> None:
        """Tell the store that this worker is stopping."""
        with suppress(StoreError), self.database.write() as db:
            jobs.remove_worker(db, self.name)

    def work(self) -> None:
        """Never returns. It outlasts a Redis or a database that is down.

        Transformers have a lane of their own, so that one that trains for hours never holds up the short jobs.
        """
        self._report()
        threading.Thread(target=self._beat, daemon=True).start()
        lanes: list[Callable[[], None]]
        if self.settings.redis_url:
            extra = [LONG_QUEUE] if CPU_QUEUE in self.queues else []
            lanes = [partial(self._listen, queue) for queue in (*self.queues, *extra)]
        else:
            lanes = [partial(self._poll, gpu=gpu) for gpu in (False, True)]
        for lane in lanes[1:]:
            threading.Thread(target=_keep_doing, args=(lane,), daemon=True).start()
        _keep_doing(lanes[0])

    def _listen(self, queue: str) -> None:
        os.environ["ARCLOOP_HOME"] = str(self.settings.home)  # for `perform`, which RQ calls with the id alone
        connection = connect_redis(self.settings.redis_url or "", timeout=None)
        connection.ping()
        worker = _RqWorker([queue], connection=connection, serializer=JSONSerializer, worker_ttl=30)
        worker.max_connection_wait_time = 2
        worker.work(logging_level="WARNING")

    def _poll(self, *, gpu: bool) -> None:
        """Do one waiting job: one that would like a GPU, or one that has no use for it. Short ones go first."""
        with self.database.read() as db:
            waiting = [job for job in waiting_for_workers(db) if job.gpu == gpu]
        if waiting:
            perform(min(waiting, key=lambda job: job.kind == JobKind.MEMBER).id, str(self.settings.home))


def _keep_doing(step: Callable[[], None]) -> None:
    failure = ""
    while True:
        try:
            step()
        except (redis.RedisError, StoreError) as error:
            if str(error) != failure:
                log.warning("The worker waits: %s", failure := str(error))
        time.sleep(_POLL)
