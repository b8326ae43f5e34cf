"""Where a project's files lie, and removing those that are no longer needed."""

import glob
import shutil
import time
from contextlib import suppress
from pathlib import Path

from arcloop.settings import Settings
from arcloop.system.files import remove_abandoned
from arcloop_projects.store import erasure, runs, versions
from arcloop_projects.store.database import Database

DOWNLOAD_SECONDS = 3600  # for which a finished download is kept


def project_folder(settings: Settings, project: int) -> Path:
    """Where a project's versions and work folders lie, by the project's key."""
    return settings.models / f"project-{project}"


def downloads_folder(settings: Settings, project: int) -> Path:
    """Where a project's zip files wait to be fetched, each in a folder of its own."""
    return settings.home / "downloads" / f"project-{project}"


def automatic_backups(settings: Settings) -> Path:
    """Where `relabel` keeps its backups. Each holds every project, so they go when one is erased."""
    return settings.home / "relabelling" / "backups"


def sweep(database: Database, settings: Settings, project: int) -> None:
    """Remove the project's folders that belong neither to a kept version nor to a run that is under way."""
    root = project_folder(settings, project)
    found = list(root.iterdir()) if root.is_dir() else []
    with database.read() as db:
        kept = {settings.models / version.folder for version in versions.all_versions(db, project) if version.folder}
        active = [run.id for run in runs.active_runs(db, project)]
    for folder in found:
        in_use = any(folder.name == f"work-{run}" or f"run-{run}-" in folder.name for run in active)
        if folder not in kept and not in_use:
            shutil.rmtree(folder, ignore_errors=True)


def _found(root: Path, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, it passes over a folder that another process removes meanwhile."""
    return [root / name for name in glob.glob(pattern, root_dir=root)]


def remove_all(settings: Settings, project: int) -> None:
    """Remove the project's models, work folders and downloads."""
    for folder in (project_folder(settings, project), downloads_folder(settings, project)):
        shutil.rmtree(folder, ignore_errors=True)  # a job that is about to stop may be writing there
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


def remove_downloads(folder: Path, before: float) -> None:
    """Remove those of a project's downloads that were finished before that moment, or never will be."""
    remove_abandoned(folder)
    for download in _found(folder, "*"):
        with suppress(FileNotFoundError):
            if download.suffix != ".partial" and download.stat().st_mtime < before:
                shutil.rmtree(download)


def sweep_leftovers(database: Database, settings: Settings) -> None:
    """Remove the work folders of ended runs, which hold their texts; old downloads; and all of an erased project's."""
    work_folders = _found(settings.models, "project-*/work-*")
    with database.read() as db:
        active, erased = {f"work-{run.id}" for run in runs.active_runs(db)}, erasure.erased_keys(db)
    for folder in work_folders:
        if folder.name not in active:
            shutil.rmtree(folder, ignore_errors=True)
    for key in erased:
        remove_all(settings, key)
    for folder in _found(settings.home, "downloads/project-*"):
        remove_downloads(folder, before=time.time() - DOWNLOAD_SECONDS)
