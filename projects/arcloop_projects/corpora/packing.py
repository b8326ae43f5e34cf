"""A corpus or a model as one zip file, for the dashboard's download."""

import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from arcloop.settings import Settings
from arcloop.system.files import new_folder
from arcloop_labelstudio.client import studio_of
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.folders import downloads_folder
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.model_export import export_model
from arcloop_projects.suggesting.naming import name_outstanding

FORMATS = {  # by the suffix that `export --out` takes; a BRAT folder has none
    "brat": "BRAT",
    "csv": "CSV table",
    "xlsx": "Excel workbook",
    "jsonl": "JSON Lines",
    "json": "Label Studio JSON",
    "conll": "CoNLL",
    "html": "Page to read (HTML)",
}


def pack(database: Database, settings: Settings, project: Project, format_: str, options: ExportOptions) -> Path:
    """Read the project again, and export it into a new zip file, whose name says if Label Studio could not be read."""
    is_read = False
    if studio := studio_of(settings):
        with studio:
            is_read = not try_sync(database, studio, project.number)
    with database.read() as db:
        project = projects.by_key(db, project.key)
    name_outstanding(database, settings, project)
    name = f"project-{project.number}-gold" + ("" if is_read and not project.replaced else "-from-store-alone")
    target = name if format_ == "brat" else f"{name}/{name}.{format_}"  # beside it goes what is not gold yet
    return _zipped(settings, project, name, lambda into: export_project(database, project, into / target, options))


def pack_model(database: Database, settings: Settings, project: Project) -> Path:
    """Export the served model into a new zip file."""
    name = f"project-{project.number}-model"
    return _zipped(settings, project, name, lambda into: export_model(database, settings, project, into / name))


def _zipped(settings: Settings, project: Project, name: str, fill: Callable[[Path], object]) -> Path:
    folder = downloads_folder(settings, project.key) / secrets.token_hex(8)
    with new_folder(folder) as staging:
        fill(contents := staging / "contents")
        shutil.make_archive(str(staging / name), "zip", contents)
        shutil.rmtree(contents)
    return folder / f"{name}.zip"
