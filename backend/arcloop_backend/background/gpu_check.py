"""The backend's test, when it starts, of whether its GPU can serve the starters' twins."""

import logging
import threading

from arcloop.errors import ArcloopError, describe
from arcloop.models.catalogue import gpu_starters
from arcloop.neural.devices import choose_device, unused_gpu
from arcloop.neural.self_test import self_test
from arcloop_backend.service import Service
from arcloop_projects.suggesting.gpu_starters import allows_twins, read_verdicts, write_verdicts
from arcloop_trainer.dispatch import scheduler

log = logging.getLogger(__name__)


def _record(service: Service, verdicts: dict[str, str]) -> None:
    for name, fault in verdicts.items():
        if fault:
            log.warning("The light starter is served in the place of %s. %s", name, fault)
    if verdicts != read_verdicts(service.settings.models):
        write_verdicts(service.settings.models, verdicts)
        with service.database.write() as db:
            scheduler.refresh_all(db, service.settings)


def try_twins(service: Service) -> None:
    """Run each twin's self-test, and have the projects follow. The first time, this downloads their encoders."""
    verdicts = {}
    for name, folder in gpu_starters().items():
        try:
            self_test(folder, service.settings.device)
            verdicts[name] = ""
            log.info("%s has passed its self-test.", name)
        except Exception as error:  # a driver can fail in any way, and the light starters must still be served
            verdicts[name] = str(error) if isinstance(error, ArcloopError) else f"It failed: {describe(error)}."
    _record(service, verdicts)


def check_gpu(service: Service) -> threading.Thread | None:
    """Without CUDA the verdicts are settled at once. With it, the last ones stand until the returned thread ends."""
    settings = service.settings
    if not allows_twins(settings.for_project({})):
        _record(service, {})
        return None
    try:
        has_cuda = choose_device(settings.device).type == "cuda"
        fault = unused_gpu() if settings.device == "auto" else None
    except ArcloopError as error:
        has_cuda, fault = False, str(error)
    if not has_cuda:
        _record(service, dict.fromkeys(gpu_starters(), fault) if fault else {})
        return None
    thread = threading.Thread(target=try_twins, args=(service,), name="self-test", daemon=True)
    thread.start()
    return thread
