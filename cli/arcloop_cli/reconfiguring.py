"""What `arcloop reconfigure` does: work out a project's new config from its model and terminology, and save it."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from arcloop.attributes import values_in_use
from arcloop.codes.codebook import Codebook, system_codebook
from arcloop.codes.reader import read_terminology
from arcloop.document import Document
from arcloop.formats.brat.remainder import read_ann
from arcloop.models.catalogue import find_model
from arcloop.models.manifest import read_manifest
from arcloop.packs.known import code_system_named
from arcloop.settings import Settings
from arcloop_backend.access import is_loopback
from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.reader import LabelConfig, require_servable
from arcloop_labelstudio.config.upgrade import upgraded
from arcloop_labelstudio.connection import CODES_PATH, TITLE, codes_key, connect, give_instructions
from arcloop_labelstudio.tasks import BRAT
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served, starter_for

MAX_LISTED_CODES = 2000  # in the config itself; each thousand adds about a second to opening the editor


def _imported_attributes(database: Database, project: Project, config: LabelConfig) -> set[str]:
    with database.read() as db:
        sources = [(config.text_of(task.data), task.data.get(BRAT)) for task in queries.live_tasks(db, project.key)]
    documents = (read_ann(Document(text=text), ann)[0] for text, ann in sources if text and isinstance(ann, str))
    return set(values_in_use(documents))


def _codes_url(settings: Settings, number: int, given: str | None) -> str | None:
    """The editor shows an error instead of the task if it cannot fetch this, so the address is never guessed."""
    is_local = all(is_loopback(urlsplit(url or "").hostname or "") for url in (settings.backend_url, settings.link_url))
    backend = given or (settings.backend_url if is_local else None)
    if not backend or not settings.secret:
        return None
    return f"{backend.rstrip('/')}{CODES_PATH}/{number}/{codes_key(settings.secret, number)}"


def new_config(
    settings: Settings, database: Database, project: Project, xml: str, backend_url: str | None
) -> tuple[str, list[str]]:
    """The upgraded XML, and a sentence for each thing that had to be left out of it."""
    config, remarks = require_servable(xml), []
    with database.read() as db:
        serving = served(db, settings, project, config)
    # A model that was trained on the old config knows nothing that the starter has learnt since.
    starter = starter_for(config)
    schemas = [read_manifest(folder).labels for folder in (starter and find_model(starter), serving.folder) if folder]
    attributes = {attribute.name: attribute.values for schema in schemas for attribute in schema.attributes}
    if lacking := attributes.keys() - config.attributes.keys():
        for name in sorted(lacking & _imported_attributes(database, project, config)):
            del attributes[name]
            remarks.append(
                f"{name} is not added: the imported annotations have values for it that the editor could not show, "
                "and that would then count as deleted. To correct them, export, and import into a new project."
            )

    codebook: Codebook | None = None
    url = None
    if serving.settings.terminology:
        terminology = read_terminology(Path(serving.settings.terminology), serving.settings.encoding)
        codebook = Codebook(terminology.system, terminology)
    elif system := next((schema.code_system for schema in schemas if schema.code_system), None):
        codebook = system_codebook(code_system_named(system))
    if config.code_tag and codebook and len(codebook.entries()) > MAX_LISTED_CODES:
        url = _codes_url(settings, project.number, backend_url)
        if not url:
            codebook = None
            remarks.append(
                f"The terminology has over {MAX_LISTED_CODES} names, so the code search must fetch them from the "
                "backend. To add it, give --backend-url as annotators' browsers see it."
            )
    return upgraded(xml, attributes, codebook, url), remarks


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
    for backend in studio.call("GET", "/api/ml/", project=number):
        if backend["title"] == TITLE and not backend["is_interactive"]:
            connect(studio, number, backend["url"], settings.secret or "")
    sync(database, studio, number)
    return kept
