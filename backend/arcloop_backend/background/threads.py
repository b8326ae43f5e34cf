"""The backend's threads: dispatching jobs, syncing, refreshing, and working where there is no Redis."""

import logging
import threading
import time
from collections.abc import Callable

import redis

from arcloop.errors import describe
from arcloop.settings import Settings
from arcloop_backend.background.arc_namer import ArcNamer
from arcloop_backend.background.asker import Asker
from arcloop_backend.background.gpu_check import check_gpu
from arcloop_backend.background.housekeeping import LedgerUpdater, OverlapAssigner, Sweeper
from arcloop_backend.background.matcher import Matcher
from arcloop_backend.background.refresher import Refresher
from arcloop_backend.background.syncer import Syncer
from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_projects.store import jobs
from arcloop_trainer.dispatch import scheduler
from arcloop_trainer.dispatch.queues import GPU_QUEUE, connect_redis, enqueue
from arcloop_trainer.dispatch.worker import Worker

log = logging.getLogger(__name__)
_TICK, _SWEEP_SECONDS = 0.5, 3.0


class Dispatcher:
    """Starts runs when they are due, moves them on, and wakes the workers."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._redis: redis.Redis | None = connect_redis(url) if (url := service.settings.redis_url) else None
        self._waiting_since: dict[int, float] = {}
        self._watch = Watch(service)
        self._settings: Settings | None = None

    def tick(self) -> None:
        """One round."""
        settings, changed = self.service.settings, self._watch.changed()
        with self.service.database.write() as db:
            if self._settings is not settings:
                (scheduler.refresh_all if self._settings else scheduler.resume)(db, settings)
            waiting = scheduler.schedule(db, settings, self._waiting_since, (project.key for project in changed))
            gpu_workers = bool(waiting) and any(GPU_QUEUE in worker.queues for worker in jobs.live_workers(db))
        self._settings = settings
        for project in changed:
            self._watch.done(project)
        if self._redis and waiting:
            enqueue(self._redis, waiting, gpu_workers=gpu_workers)


def _repeat(name: str, step: Callable[[], None], seconds: float = _TICK) -> None:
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
            time.sleep(seconds)

    threading.Thread(target=loop, name=name, daemon=True).start()


def start_background(service: Service) -> Worker | None:
    """Returns the local worker, if the lack of a Redis calls for one."""
    check_gpu(service)
    _repeat("settings reader", service.reload_settings)
    _repeat("dispatcher", Dispatcher(service).tick)
    _repeat("sync", Syncer(service).tick)
    _repeat("refresh", Refresher(service).tick)
    _repeat("naming of arcs", ArcNamer(service).tick)
    _repeat("search for labels to borrow", Matcher(service).tick)
    _repeat("language model", Asker(service).tick)
    _repeat("counting", LedgerUpdater(service).tick)
    _repeat("doubling of tasks", OverlapAssigner(service).tick)
    _repeat("removal of deleted texts", Sweeper(service).tick, _SWEEP_SECONDS)
    if service.settings.redis_url:
        return None
    worker = Worker(service.settings, service.database)
    _repeat("worker", worker.work)
    return worker
