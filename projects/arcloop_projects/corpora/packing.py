"""The last steps of a corpus: the checklist before an export, and an export as one zip file."""

import secrets
import shutil
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.settings import Settings
from arcloop.system.files import new_folder
from arcloop_labelstudio.client import studio_of
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.folders import downloads_folder
from arcloop_projects.intake.sync import try_sync
from arcloop_projects.review.concerns import WORDING, Concern, listing
from arcloop_projects.review.counting import is_current
from arcloop_projects.review.findings import work_list
from arcloop_projects.status import reading_trouble
from arcloop_projects.store import ledger, lost, projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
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


def checklist(db: Connection, settings: Settings, project: Project, *, limit: int | None) -> dict[str, Any]:
    """What an export would hold and what is wrong with it. Each check lists up to `limit` tasks."""
    kept = ledger.of(db, project.key)
    totals, counting = kept.totals, not is_current(settings, project, kept)
    trouble = reading_trouble(project)
    if not (settings.label_studio_url and settings.label_studio_token):
        trouble = "No Label Studio is set up here, so only the corrections that it sent are known."
    elif not trouble and not project.synced:
        trouble = "The project has not been read from Label Studio yet."
    checks = [
        {"concern": c.value, **WORDING[c]._asdict(), **listing(db, settings, project, totals, c, limit=limit)}
        for c in Concern
    ]
    n_documents = totals.get("tasks", {}).get("corrected", 0)
    n_lost = lost.count(db, project.key)
    return {
        "project": project.number,
        "ready": bool(n_documents) and not (trouble or counting or n_lost or any(check["tasks"] for check in checks)),
        "counting": counting,
        "label_studio": {"read": not trouble, "synced": project.synced, "trouble": trouble},
        "lost": n_lost,
        "documents": n_documents,
        "left_out": project.n_tasks - n_documents,
        "half_done": totals.get("tasks", {}).get("half_done", 0),
        "open_findings": work_list(db, settings, project, limit=0)["open"],
        "columns": sorted(totals.get("columns", {})),
        "checks": checks,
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
    folder = downloads_folder(settings, project.key) / secrets.token_hex(8)
    with new_folder(folder) as staging:
        target = staging / name if format_ == "brat" else staging / name / f"{name}.{format_}"
        export_project(database, project, target, options)
        shutil.make_archive(str(staging / name), "zip", staging, name)
        shutil.rmtree(staging / name)
    return folder / f"{name}.zip"
