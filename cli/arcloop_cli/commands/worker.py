"""`arcloop worker`."""

from typing import Annotated

from typer import Option

from arcloop_cli.options import Home


def command(
    home: Home = None,
    queue: Annotated[
        list[str] | None, Option(help="arcloop or arcloop-gpu; may be repeated. By default both, if there is CUDA.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Start nothing; fail unless a worker is alive on this host.")
    ] = False,
) -> None:
    """Run a worker: on RQ if ARCLOOP_REDIS_URL is set, else by asking the store."""
    import socket
    from concurrent.futures import Future
    from threading import Thread

    from arcloop.errors import ArcloopError
    from arcloop.system.processes import log_to_stderr
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.lifetime import until_stopped
    from arcloop_cli.terminal import note
    from arcloop_projects.store import jobs
    from arcloop_projects.store.database import Database
    from arcloop_trainer.dispatch.queues import CPU_QUEUE, GPU_QUEUE
    from arcloop_trainer.dispatch.worker import Worker

    if unknown := set(queue or ()) - {CPU_QUEUE, GPU_QUEUE}:
        raise ArcloopError(f"There is no queue {unknown.pop()!r}. The queues are {CPU_QUEUE} and {GPU_QUEUE}.")
    log_to_stderr()
    settings = settings_of(home)
    if check:
        with existing_store(settings).read() as db:
            if not any(found.name.startswith(f"{socket.gethostname()}-") for found in jobs.live_workers(db)):
                raise ArcloopError("No worker on this host has been heard from lately.")
        return
    worker = Worker(settings, Database(settings.database), queue or ())
    ended: Future[None] = Future()

    def work() -> None:
        try:
            worker.work()
        except Exception as error:
            ended.set_exception(error)

    # In a thread, because RQ takes a KeyboardInterrupt for the failure of a job and carries on.
    with until_stopped():
        note(f"Worker {worker.name} is waiting for jobs. Its queues: {', '.join(worker.queues)}.")
        Thread(target=work, daemon=True).start()
        ended.result()
    worker.leave()
