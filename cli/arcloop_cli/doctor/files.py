"""What `arcloop doctor` checks on disk: that the store, models, checkpoints and backups are whole."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open

from arcloop.errors import ArcloopError, EncoderUnavailable, ModelError
from arcloop.models.catalogue import find_model, starters
from arcloop.models.encoders import EncoderPin, encoder_folder, is_absent, pins_of
from arcloop.models.manifest import MANIFEST, check_model
from arcloop.settings import Settings
from arcloop_cli.home_backup import studio_fault
from arcloop_projects.store import backup, projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import starting_folder
from arcloop_projects.suggesting.encoders import needed_encoders


class Check(NamedTuple):
    """One line of the report. If it did not pass, its detail says how to mend it."""

    name: str
    passed: bool
    detail: str
    is_advice: bool = False  # it passed, but something could be better


def _summary(name: str, faults: list[str], if_whole: str) -> list[Check]:
    return [Check(name, False, fault) for fault in faults] or [Check(name, True, if_whole)]


def _model_faults(name: str | Path) -> list[str]:
    try:
        check_model(find_model(name))
    except ModelError as error:
        return [f"{error} Installing Arcloop again brings back its starters." if name in starters() else str(error)]
    return []


def _checkpoint_faults(folder: Path) -> list[str]:
    """Of a training's checkpoints, and of the members that it has finished."""
    faults = []
    for path in sorted(folder.rglob("checkpoint*.safetensors")):
        try:
            with safe_open(path, "numpy"):  # which compares the file's length with its header
                pass
        except FileNotFoundError:
            continue  # its member has just finished
        except SafetensorError:
            faults.append(f"{path} is damaged. Delete it, and that member's training starts again.")
    finished = [path.parent for path in sorted(folder.rglob(MANIFEST)) if not path.parent.name.endswith(".partial")]
    return faults + [
        f"{f} Or delete {member}, to train it again." for member in finished for f in _model_faults(member)
    ]


def _starting_faults(settings: Settings, known: Sequence[Project]) -> list[str]:
    names, faults = {settings.model or "none"}, set()
    starter_names = {folder: name for name, folder in starters().items()}
    for project in known:
        try:
            if folder := starting_folder(settings, project):
                names.add(starter_names.get(folder, str(folder)))
        except ArcloopError as error:
            faults.add(str(error))
    return sorted(faults.union(*map(_model_faults, names - {"none"})))


def check_models(settings: Settings, database: Database) -> Iterator[Check]:
    """Every model that a project serves or could roll back to, their encoders, and the checkpoints of runs."""
    with database.read() as db:
        known = projects.all_projects(db)
        numbers = {project.key: project.number for project in known}
        damaged = backup.damaged_models(db, settings.models)
        encoders = needed_encoders(db, settings)
    faults = [
        f"version {version.number} of project {numbers[version.project]}: {cause}"
        for version, cause in damaged
        if version.project in numbers
    ]
    faults += _starting_faults(settings, known)
    faults += [fault for work in sorted(settings.models.glob("*/work-*")) for fault in _checkpoint_faults(work)]
    yield from _summary("Models", faults, "whole")
    yield from (_encoder(pin, model) for pin, model in encoders.items())


def _encoder(pin: EncoderPin, model: Path, *, is_needed: bool = True) -> Check:
    try:
        encoder_folder(pin, model, download=False)
    except EncoderUnavailable as error:
        can_wait = not is_needed and bool(pin.revision) and is_absent(pin, model)
        return Check("Encoder", can_wait, str(error), is_advice=can_wait)
    return Check("Encoder", True, f"{pin.name} is whole")


def check_folder(folder: Path) -> list[Check]:
    """A backup, a model, or the folder that a stopped training left. Nothing in it is changed."""
    if (folder / backup.DATABASE).exists():
        try:
            with backup.opened_backup(folder) as (_, damaged):
                faults = [*(model.cause for model in damaged), *filter(None, [studio_fault(folder)])]
                return _summary("Backup", faults, f"{folder} is whole")
        except ArcloopError as error:
            return [Check("Backup", False, str(error))]
    if folder.name.endswith((".training", ".distilling")) and folder.is_dir():
        return _summary("Checkpoints", _checkpoint_faults(folder), f"{folder} is whole")
    if not (folder / MANIFEST).exists() and str(folder) not in starters():
        return [Check("Folder", False, f"{folder} is neither a backup, a model nor a .training folder.")]
    checks = check_weights(str(folder))
    model = find_model(folder)
    return checks + [_encoder(pin, model, is_needed=False) for pin in (pins_of(model) if checks[0].passed else ())]


def check_weights(name: str) -> list[Check]:
    """A model's own files, without the encoders that it names."""
    return _summary("Model", _model_faults(name), f"{name} is whole")
