"""For `arcloop reconfigure`: work out a project's new config from its model and its annotations, and save it."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from arcloop.models.catalogue import find_model
from arcloop.models.manifest import read_manifest
from arcloop.settings import Settings
from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.reader import LabelConfig, require_servable
from arcloop_labelstudio.config.upgrade import Codes, upgraded
from arcloop_labelstudio.connection import CODES_PATH, codes_key, connect, give_instructions, our_backend
from arcloop_labelstudio.tasks import BRAT, LabelsInUse, imported_document
from arcloop_projects.config import terminology_of
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served, starter_for

_COUNTED = ("created_labels", "created_labels_drafts")


def _imported_attributes(database: Database, project: Project, config: LabelConfig) -> dict[str, set[str]]:
    with database.read() as db:
        tasks = [task for task in queries.live_tasks(db, project.key) if BRAT in task.data]
    documents = (imported_document(task.data, text) for task in tasks if (text := config.text_of(task.data)))
    return LabelsInUse.of(documents).attributes


def _ticked(studio: LabelStudio, number: int) -> dict[str, set[str]]:
    """From each tag's name to what the project's annotations and drafts have ticked in it."""
    summary, found = studio.call("GET", f"/api/projects/{number}/summary/"), defaultdict(set)
    for tag, counts in (pair for kind in _COUNTED for pair in (summary.get(kind) or {}).items()):
        found[tag].update(counts)
    return found


def new_config(
    settings: Settings, database: Database, studio: LabelStudio, project: Project, xml: str, backend_url: str | None
) -> tuple[str, list[str]]:
    """The upgraded XML, and a sentence for each thing that had to be left out of it."""
    config, remarks = require_servable(xml), []
    with database.read() as db:
        serving = served(db, settings, project, config)
    # A model that was trained on the old config knows nothing that the starter has learnt since.
    starter = starter_for(config)
    schemas = [read_manifest(folder).labels for folder in (starter and find_model(starter), serving.folder) if folder]
    attributes: dict[str, set[str]] = defaultdict(set)
    for name, suggested in (pair for schema in schemas for pair in schema.suggested_attributes.items()):
        attributes[name].update(suggested)
    for name, values in sorted(_imported_attributes(database, project, config).items()):
        if name in config.attributes:
            attributes[name] |= values
        elif attributes.pop(name, None):
            remarks.append(
                f"{name} is not added: the imported annotations have values for it that the editor could not show, "
                "and that would then count as deleted. To correct them, export, and import into a new project."
            )
    system = next((schema.code_system for schema in schemas if schema.code_system), None)
    key = backend_url and settings.secret and codes_key(settings.secret, project.number)
    codes = Codes(
        system=None if terminology_of(serving.settings, config) else system,
        url=f"{backend_url.rstrip('/')}{CODES_PATH}/{project.number}/{key}" if backend_url and key else None,
        used=_ticked(studio, project.number),
    )
    return upgraded(xml, attributes, codes), remarks


def apply_config(
    settings: Settings, database: Database, studio: LabelStudio, project: dict[str, Any], xml: str
) -> Path | None:
    """Save the config in Label Studio. Returns the file that keeps the former one, or None if nothing changed."""
    number, former, kept = project["id"], project["label_config"], None
    if former.strip() != xml.strip():
        digest = hashlib.sha256(former.encode()).hexdigest()[:8]
        kept = settings.home / "former-configs" / f"project-{number}-{digest}.xml"
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(former.encode())
        studio.call("PATCH", f"/api/projects/{number}/", {"label_config": xml})
    give_instructions(studio, {**project, "label_config": xml})
    if (backend := our_backend(studio, number, settings.backend_url)) and not backend["is_interactive"]:
        connect(studio, number, backend["url"], settings.secret or "")
    sync(database, studio, number)
    return kept
