"""A project's suggester as a model folder that needs nothing of the project."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arcloop.errors import ModelError
from arcloop.models.encoders import INCLUDED, copy_encoder, pins_of
from arcloop.models.manifest import check_model
from arcloop.models.sources import LANGUAGE_MODEL, copy_model, seal
from arcloop.models.terms_of_use import about_terms, terms_of
from arcloop.predicting.exported import save_stages
from arcloop.settings import Settings
from arcloop.system.files import new_folder
from arcloop_projects.config import config_of
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import served
from arcloop_projects.suggesting.model_card import CARD, model_card
from arcloop_projects.suggesting.origins import NOTHING, aided_labels, origins
from arcloop_projects.suggesting.tasks import suggester_for

_NO_SOURCE = "nothing yet"


class ExportedModel(NamedTuple):
    """What its owner should be told."""

    version: str
    terms_of_use: dict[str, str]  # by starter
    unsuggested: list[str]  # the project's labels that it does not give
    of_language_model: list[str]  # those that the project has from its language model, which stays behind
    encoders: list[str]  # that it needs and does not include


def export_model(
    database: Database, settings: Settings, project: Project, out: Path, *, with_encoders: bool = False
) -> ExportedModel:
    """An encoder that came from a folder cannot be downloaded, so it is always included."""
    with database.read() as db:
        project = projects.by_key(db, project.key)
        serving = served(db, settings, project, config := config_of(project, settings))
    suggester = suggester_for(serving, None, config)
    if not serving.folder and suggester.terminology is None:
        raise ModelError(f"Project {project.number} has no model yet. Correct some tasks, and run `arcloop retrain`.")
    asked = [label for label, aid in aided_labels(serving, config).items() if aid == LANGUAGE_MODEL]
    serving = replace(serving, settings=serving.settings.model_copy(update={"llm_url": None}))
    sources = origins(serving, project, config)["sources"]
    unsuggested = [label for label, source in sources.items() if source == NOTHING]
    sources = {label: _NO_SOURCE if source == NOTHING else source for label, source in sources.items()}
    sources |= {label: f"{sources[label]}; in the project, a language model" for label in asked}
    pins = pins_of(serving.folder) if serving.folder else []
    left_out = [pin for pin in pins if pin.revision and not with_encoders]
    with new_folder(out) as staging:
        if folder := serving.folder:
            manifest = check_model(folder)
            copy_model(folder, staging, with_sources=True)
            seal(manifest.model_copy(update={"about": manifest.about | about_terms([folder])}), staging)
            for pin in pins:
                if pin not in left_out:
                    copy_encoder(pin, staging / INCLUDED, folder)
        save_stages(suggester, staging, has_model=bool(folder))
        title = project.title or f"Project {project.number}"
        card = model_card(title, serving, config, suggester, sources, with_encoders=with_encoders)
        (staging / CARD).write_text(card, encoding="utf-8", errors="replace")
    return ExportedModel(serving.version, terms_of(serving.folder), unsuggested, asked, [pin.name for pin in left_out])
