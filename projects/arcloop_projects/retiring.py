"""Archiving a project, and erasing it. Neither touches its tasks or annotations in Label Studio."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop_labelstudio.client import LabelStudioError, studio_of
from arcloop_labelstudio.connection import our_backend, our_webhooks
from arcloop_projects.corpora.packing import downloads_folder
from arcloop_projects.folders import project_folder
from arcloop_projects.intake.sync import is_same_project
from arcloop_projects.store import erasure, jobs, projects, queries, runs, versions
from arcloop_projects.store.database import Database, now
from arcloop_projects.store.records import Project


def archive(db: Connection, project: Project, *, undo: bool = False) -> None:
    """Stop the project's runs, readings and refreshes, and keep all that it has; or take them up again."""
    projects.update(db, project.key, archived=None if undo else project.archived or now(db), refresh_wanted=undo)
    if not undo:
        runs.cancel_runs(db, project)
        jobs.remove_of_project(db, project.key)


def at_stake(db: Connection, project: Project) -> dict[str, Any]:
    """What erasing would remove, and whether that may be the `only_copy` of the corrections."""
    return {
        "project": project.number,
        "title": project.title,
        "tasks": project.n_tasks,
        "annotations": queries.count_annotations(db, project.key),
        "models": sum(bool(version.folder) for version in versions.all_versions(db, project.key)),
        "only_copy": bool(project.sync_error) or not project.synced or projects.find(db, project.number) != project,
    }


def _disconnect(settings: Settings, project: Project) -> str | None:
    """Remove our backend and webhook from the project in Label Studio. Gives a warning if that cannot be done."""
    if project.gone or not (studio := studio_of(settings)):
        return None
    try:
        with studio:
            if is_same_project(studio, project):
                backend = our_backend(studio, project.number, settings.backend_url)
                addresses = {settings.backend_url, backend["url"] if backend else settings.backend_url}
                for hook in our_webhooks(studio, project.number, addresses):
                    studio.call("DELETE", f"/api/webhooks/{hook['id']}/")
                if backend:
                    studio.call("DELETE", f"/api/ml/{backend['id']}")
    except LabelStudioError as error:
        return (
            f"It could not be disconnected: {error} If Label Studio still has the project, remove Arcloop there "
            "under Settings > Model and Settings > Webhooks, or its next event will bring the project back."
        )
    return None


def _folders(settings: Settings, key: int) -> list[Path]:
    return [folder for folder in (project_folder(settings, key), downloads_folder(settings, key)) if folder.exists()]


def erase(database: Database, settings: Settings, project: Project) -> str | None:
    """Remove the project's rows, models and downloads for good. Gives a warning if Label Studio may still call us."""
    with database.write() as db:
        archive(db, project)
    warning = _disconnect(settings, project)
    erasure.erase(database, project.key)
    for folder in _folders(settings, project.key):
        shutil.rmtree(folder)
    return warning


def sweep_erased(database: Database, settings: Settings) -> None:
    """Remove what a job wrote for a project in the moments after that was erased."""
    with database.read() as db:
        keys = erasure.erased_keys(db)
    for folder in (folder for key in keys for folder in _folders(settings, key)):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
