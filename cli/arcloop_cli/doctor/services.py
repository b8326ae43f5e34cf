"""What `arcloop doctor` checks: that each part runs, and reaches the others."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import redis

from arcloop.errors import ArcloopError
from arcloop.models.catalogue import starters
from arcloop.settings import Settings
from arcloop_cli.doctor.files import Check, check_models, check_weights
from arcloop_cli.home import existing_store, has_store
from arcloop_labelstudio.client import LabelStudio, LabelStudioError, studio_of
from arcloop_labelstudio.config.reader import require_servable
from arcloop_labelstudio.connection import USER, WEBHOOK_SWITCHES, basic_auth, our_webhooks
from arcloop_labelstudio.editor.script import SCRIPT_PATH, TESTED_VERSIONS, script
from arcloop_projects.store import jobs, projects
from arcloop_projects.store.backup import sqlite_fault
from arcloop_projects.store.database import Database
from arcloop_trainer.dispatch.queues import CPU_QUEUE, connect_redis


def run_checks(settings: Settings) -> Iterator[Check]:
    """Each check as soon as it is made. One that fails does not stop the others."""
    if not (has_store(settings) or settings.label_studio_url or settings.redis_url or settings.secret):
        yield from (check for name in starters() for check in check_weights(name))
        yield _device(settings)
        yield Check("Projects", True, f"none in {settings.home}. Predicting needs none. To annotate, run `arcloop up`.")
        return
    numbers: list[int] = []
    workers: list[Any] = []
    try:
        database = _whole_store(settings)
        with database.read() as db:
            numbers, workers = [p.number for p in projects.all_projects(db) if not p.gone], jobs.live_workers(db)
        yield Check("Store", True, f"{database.name}, with {len(numbers)} project(s)")
        yield from check_models(settings, database)
    except ArcloopError as error:
        yield Check("Store", False, str(error))
    yield _backend(settings)
    yield from _studio(settings, numbers)
    yield _redis(settings, workers)
    yield _workers(settings, workers)
    yield _device(settings)


def _whole_store(settings: Settings) -> Database:
    """The file is checked before it is opened, since opening may migrate it."""
    file = Path(settings.database.removeprefix("sqlite:///"))
    if settings.database.startswith("sqlite:///") and file.is_file() and (fault := sqlite_fault(file)):
        raise ArcloopError(f"{file} is damaged: {fault}. Move it away, then run `arcloop restore BACKUP`.")
    return existing_store(settings)


def _backend(settings: Settings) -> Check:
    url = settings.backend_url
    try:
        status = httpx.get(
            f"{url}/versions", auth=(USER, settings.secret or ""), timeout=5, trust_env=False
        ).status_code
    except (httpx.HTTPError, httpx.InvalidURL):
        return Check("Backend", False, f"nothing answers at {url}. Start `arcloop serve`, or set ARCLOOP_BACKEND_URL.")
    if status != 200:
        return Check(
            "Backend", False, f"{url} answered {status}. Give both the same --home or ARCLOOP_SECRET, and restart it."
        )
    return Check("Backend", True, url)


def _studio(settings: Settings, numbers: list[int]) -> Iterator[Check]:
    try:
        if not (studio := studio_of(settings)):
            raise LabelStudioError(
                "none is set up. Run `arcloop up`, or `arcloop connect --url URL --token TOKEN --project ID`."
            )
        with studio:
            present = {project["id"] for project in studio.projects()}
            yield Check("Label Studio", True, studio.url)
            yield Check("Token", True, "accepted")
            yield _script(studio)
            yield from (_project(settings, studio, number) for number in numbers if number in present)
    except LabelStudioError as error:
        if error.status == 401:
            yield Check("Label Studio", True, settings.label_studio_url or "")
            yield Check("Token", False, f"{error} Then run `arcloop connect --token TOKEN --project ID`.")
        else:
            yield Check("Label Studio", False, str(error))


def _script(studio: LabelStudio) -> Check:
    """The editor works without it, and a userscript cannot be seen from here, so this never fails."""
    release = str(studio.call("GET", "/api/version/").get("release"))
    if release not in TESTED_VERSIONS:
        cause = f"it stays off, since it is tested on Label Studio {', '.join(TESTED_VERSIONS)} and this is {release}."
    elif (served := studio.public_file(SCRIPT_PATH)) == script():
        return Check("Editor's script", True, "Label Studio loads it")
    elif served and "arcloopStarted" in served:
        cause = (
            "Label Studio loads that of another release. Run `arcloop script FOLDER` again, or restart `arcloop up`."
        )
    else:
        cause = "Label Studio does not load it. `arcloop script FOLDER` writes settings that do, and a userscript."
    return Check("Editor's script", True, cause, is_advice=True)


def _project(settings: Settings, studio: LabelStudio, number: int) -> Check:
    name, mend = f"Webhook of project {number}", f"Run `arcloop connect --project {number}`."
    try:
        require_servable(studio.project(number)["label_config"])
    except ArcloopError as error:
        return Check(f"Config of project {number}", False, str(error))
    backends = studio.call("GET", "/api/ml/", project=number)
    hooks = our_webhooks(studio, number, {settings.backend_url, *(backend["url"] for backend in backends)})
    if not hooks:
        return Check(name, False, f"there is none. {mend}")
    if not all(hooks[0][switch] for switch in WEBHOOK_SWITCHES):
        return Check(name, False, f"it is turned off, or does not send everything. {mend}")
    if settings.secret and hooks[0]["headers"].get("Authorization") != basic_auth(settings.secret):
        return Check(name, False, f"it lacks the backend's password. {mend}")
    if not backends or backends[0]["state"] != "CO":
        return Check(name, False, f"Label Studio cannot use the backend for predictions. Start it, then: {mend}")
    if not backends[0]["is_interactive"]:
        return Check(name, True, f"Label Studio does not pass on the script's questions. {mend}", is_advice=True)
    return Check(name, True, hooks[0]["url"])


def _redis(settings: Settings, workers: list[Any]) -> Check:
    if not settings.redis_url:
        on_rq = any(CPU_QUEUE in worker.queues for worker in workers)
        return Check(
            "Redis",
            True,
            "a worker is on one of its own" if on_rq else "none is set, so the backend trains in a child process",
        )
    try:
        connect_redis(settings.redis_url).ping()
    except (redis.RedisError, ArcloopError) as error:
        return Check("Redis", False, f"{error} Start it, or correct ARCLOOP_REDIS_URL.")
    return Check("Redis", True, "answers")


def _workers(settings: Settings, workers: list[Any]) -> Check:
    if not any({CPU_QUEUE, "local"} & set(worker.queues) for worker in workers):
        mend = (
            "`arcloop worker` with the backend's settings" if settings.redis_url else "`arcloop serve` or `arcloop up`"
        )
        return Check("Worker", False, f"none takes jobs from the queue {CPU_QUEUE}. Start {mend}.")
    return Check("Worker", True, ", ".join(worker.name for worker in workers))


def _device(settings: Settings) -> Check:
    from arcloop.neural.devices import choose_device, unused_gpu

    try:
        device = choose_device(settings.device)
    except ArcloopError as error:
        return Check("Device", False, str(error))
    if device.type == "cpu" and settings.device == "auto" and (fault := unused_gpu()):
        return Check("Device", True, f"cpu, although this machine has a GPU. {fault}")
    return Check("Device", True, str(device))
