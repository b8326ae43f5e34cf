"""The backend's threads: dispatching jobs, syncing, refreshing, and working where there is no Redis."""

import logging
import math
import threading
import time
from collections.abc import Callable

import redis

from arcloop.errors import describe
from arcloop_backend.background.bookkeeper import Bookkeeper, Doubler
from arcloop_backend.background.namer import Namer
from arcloop_backend.background.refresher import Refresher
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store import jobs, projects
from arcloop_trainer.dispatch import scheduler
from arcloop_trainer.dispatch.queues import GPU_QUEUE, connect_redis, enqueue
from arcloop_trainer.dispatch.worker import Worker

log = logging.getLogger(__name__)
_TICK, _SYNC_RETRY, _SYNC_GAP, _WHOLE_SYNC = 0.5, 15.0, 2.0, 86_400.0


class Dispatcher:
    """Starts runs when they are due, moves them on, and wakes the workers."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._redis: redis.Redis | None = connect_redis(url) if (url := service.settings.redis_url) else None
        self._waiting_since: dict[int, float] = {}
        self._resumed = False

    def tick(self) -> None:
        """One round."""
        with self.service.database.write() as db:
            if not self._resumed:
                scheduler.resume(db, self.service.settings)
            waiting = scheduler.schedule(db, self.service.settings, self._waiting_since)
            gpu_workers = any(GPU_QUEUE in worker.queues for worker in jobs.live_workers(db))
        self._resumed = True
        if self._redis and waiting:
            enqueue(self._redis, waiting, gpu_workers=gpu_workers)


class Syncer:
    """Reads each project at start-up, then every `sync_seconds`, and sooner after an import or a failure.

    It reads all of a project only at start-up and once a day, and otherwise what has changed.
    """

    def __init__(self, service: Service) -> None:
        self.service = service
        self._numbers: set[int] = set()
        self._due: dict[int, float] = {}
        self._read_whole: dict[int, float] = {}
        self._failures: dict[int, str | None] = {}

    def tick(self) -> None:
        """Read the projects that are due."""
        service = self.service
        with service.database.read() as db:
            known = projects.all_projects(db)
        numbers = {project.number for project in known if not project.archived}
        for number in self._numbers - numbers:  # archived or erased; reading an erased one would bring it back
            self._due.pop(number, None)
            self._read_whole.pop(number, None)
        self._numbers = numbers
        service.stale.difference_update(project.number for project in known if project.archived)
        while service.stale:  # each event puts it off, so that an import in many batches costs one reading
            number = service.stale.pop()
            self._due[number] = time.monotonic() + _SYNC_GAP
        due = [number for number in sorted(numbers | set(self._due)) if self._due.get(number, 0) <= time.monotonic()]
        if not due or not (studio := studio_of(service.settings)):
            return
        with studio:
            for number in due:
                whole = time.monotonic() - self._read_whole.get(number, -math.inf) > _WHOLE_SYNC
                failure = try_sync(service.database, studio, number, whole=whole)
                if whole and not failure:
                    self._read_whole[number] = time.monotonic()
                if failure and failure != self._failures.get(number):
                    log.warning("Project %s could not be read again. %s", number, failure)
                self._failures[number] = failure
                self._due[number] = time.monotonic() + min(
                    service.settings.sync_seconds, _SYNC_RETRY if failure else math.inf
                )


def _repeat(name: str, step: Callable[[], None]) -> None:
    def loop() -> None:
        last = ""
        while True:
            try:
                step()
                last = ""
            except Exception as error:  # a full disk or a Redis that is down must not end the thread
                cause = f"Redis: {error}" if isinstance(error, redis.RedisError) else describe(error)
                if cause != last:
                    log.warning("The %s failed, and will be tried again. %s", name, cause)
                last = cause
            time.sleep(_TICK)

    threading.Thread(target=loop, name=name, daemon=True).start()


def start_background(service: Service) -> Worker | None:
    """Returns the local worker, if the lack of a Redis calls for one."""
    _repeat("settings reader", service.reload_settings)
    _repeat("dispatcher", Dispatcher(service).tick)
    _repeat("sync", Syncer(service).tick)
    _repeat("refresh", Refresher(service).tick)
    _repeat("naming of arcs", Namer(service).tick)
    _repeat("bookkeeping", Bookkeeper(service).tick)
    _repeat("doubling of tasks", Doubler(service).tick)
    if service.settings.redis_url:
        return None
    worker = Worker(service.settings, service.database)
    _repeat("worker", worker.work)
    return worker
