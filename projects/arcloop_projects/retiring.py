"""Archiving a project, and erasing it. Neither touches its tasks or annotations in Label Studio."""

import shutil
from typing import Any, NamedTuple

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop_labelstudio.client import LabelStudioError, studio_of
from arcloop_labelstudio.connection import our_backend, our_webhooks
from arcloop_projects import folders
from arcloop_projects.intake.identity import check_exists, is_same_project
from arcloop_projects.store import erasure, jobs, lost, projects, queries, runs, versions
from arcloop_projects.store.database import Database, now
from arcloop_projects.store.records import Project


class Outcome(NamedTuple):
    """`warning` says if Label Studio may still call us. `unfinished` says if the texts are still on disk, and why."""

    warning: str | None
    unfinished: str | None


def archive(db: Connection, project: Project, *, undo: bool = False) -> None:
    """Stop the project's runs, readings and refreshes, and keep all that it has; or take them up again."""
    projects.update(db, project.key, archived=None if undo else project.archived or now(db), refresh_wanted=undo)
    if not undo:
        runs.cancel_runs(db, project)
        jobs.remove_of_project(db, project.key)


def erasure_summary(database: Database, settings: Settings, project: Project) -> dict[str, Any]:
    """What erasing would remove, and whether that may be the `only_copy` of the corrections. It asks Label Studio."""
    if studio := studio_of(settings):
        with studio:
            check_exists(database, studio, project)
    with database.read() as db:
        project, n_lost = projects.by_key(db, project.key), lost.count(db, project.key)
        return {
            "project": project.number,
            "title": project.title,
            "tasks": project.n_tasks,
            "annotations": queries.count_annotations(db, project.key) + n_lost,
            "models": sum(bool(version.folder) for version in versions.all_versions(db, project.key)),
            "only_copy": bool(project.sync_error or project.gone or project.replaced or n_lost) or not project.synced,
        }


def _disconnect(settings: Settings, project: Project) -> str | None:
    """Remove our backend and webhook from the project in Label Studio. Gives a warning if that cannot be done."""
    if not (studio := studio_of(settings)):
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
        if project.gone:
            return None
        return (
            f"It could not be disconnected: {error} If Label Studio still has the project, remove Arcloop there "
            "under Settings > Model and Settings > Webhooks. Until then it goes on sending texts, which are not kept."
        )
    return None


def erase(database: Database, settings: Settings, project: Project, *, seconds: float) -> Outcome:
    """Remove the project's rows, models and downloads for good. Readers of the store are waited for up to `seconds`."""
    with database.write() as db:
        archive(db, project)
    warning = _disconnect(settings, project)
    erasure.erase(database, project)
    folders.remove_all(settings, project.key)
    shutil.rmtree(folders.automatic_backups(settings), ignore_errors=True)
    return Outcome(warning, finish_erasing(database, settings, f"{project.number}.{project.created}", seconds=seconds))


def finish_erasing(database: Database, settings: Settings, name: str, *, seconds: float) -> str | None:
    """Remove an erased project's texts from the disk, or say why they are still there."""
    folders.sweep_leftovers(database, settings)
    if scrub(database, settings, seconds):
        return None
    return (
        f"The project is out of the store, but its texts are still in the files of {database.name}, which an export, "
        "a backup or another program is reading. A running backend removes them when that ends. "
        f"Without one, run `arcloop erase --project {name}` then."
    )


def scrub(database: Database, settings: Settings, seconds: float = 0) -> bool:
    """Remove deleted texts from the store's files and from waiting downloads. False while a reader prevents it."""
    with database.read() as db:
        waiting = erasure.with_residue(db)
    for key, deleted in waiting.items():
        folders.remove_downloads(folders.downloads_folder(settings, key), before=deleted)
    return not waiting or erasure.scrub(database, seconds)
