"""Where a project's files lie."""

import shutil
from pathlib import Path

from arcloop.settings import Settings
from arcloop_projects.store import runs, versions
from arcloop_projects.store.database import Database


def project_folder(settings: Settings, project: int) -> Path:
    """Where a project's versions and work folders lie, by the project's key."""
    return settings.models / f"project-{project}"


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
