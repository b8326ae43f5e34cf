"""The demo projects that `up` makes, one per starter."""

import json
from contextlib import suppress
from pathlib import Path

from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import light_starters
from arcloop.models.manifest import read_manifest
from arcloop.packs.known import all_palettes
from arcloop.system.files import new_file
from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.config.writer import config_of_model
from arcloop_projects.corpora.importing import import_corpus
from arcloop_projects.intake.sync import sync
from arcloop_projects.store.database import Database
from arcloop_projects.store.projects import Erased


def make_demos(database: Database, studio: LabelStudio, home: Path) -> None:
    """Make them, and take them into the store. Each is made once, so it may be renamed, deleted or erased."""
    record = home / "demo-projects.json"
    made: dict[str, int] = json.loads(record.read_bytes()) if record.exists() else {}
    existing = {project["id"]: project["title"] for project in studio.projects()}
    palettes = {palette.name: palette for palette in all_palettes()}
    for name, folder in light_starters().items():
        if name not in made and (palette := palettes.get(name)):
            half_made = next((number for number, title in existing.items() if title == palette.title), None)
            number = (
                half_made or studio.create_project(palette.title, config_of_model(read_manifest(folder).labels))["id"]
            )
            corpus = read_corpus(palette.demo)
            import_corpus(studio, number, corpus, gold=False)
            with suppress(Erased):
                sync(database, studio, number)
            made[name], existing[number] = number, palette.title
            with new_file(record, overwrite=True) as staging:
                staging.write_text(json.dumps(made))
