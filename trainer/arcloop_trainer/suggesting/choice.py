"""Which model serves a project, under which version name. Cheap enough for every /setup."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from arcloop.files import checksum
from arcloop.models.catalogue import find_model, fitting_starter
from arcloop.models.manifest import MANIFEST
from arcloop.settings import ProjectSettings, Settings
from arcloop.store import versions
from arcloop.store.records import Project
from arcloop_labelstudio.config.reader import LabelConfig

UNTRAINED, TRAINED = "untrained", "arcloop-v"


@dataclass(frozen=True)
class Served:
    version: str
    folder: Path | None
    settings: ProjectSettings


@lru_cache(maxsize=64)
def _stamp(manifest: Path, _modified: int) -> str:
    return checksum(manifest)[:6]


def served(db: Connection, settings: Settings, project: Project | None, config: LabelConfig) -> Served:
    own = settings.for_project(project.settings if project else {})
    if project and (relative := versions.serving_folder(db, project)):
        name, folder = f"{TRAINED}{project.serving}", settings.models / relative
    elif (first := own.model or fitting_starter(config.mention_labels.values())) and first != "none":
        folder = find_model(first)
        name = f"{folder.name}-{_stamp(folder / MANIFEST, (folder / MANIFEST).stat().st_mtime_ns)}"
    else:
        return Served(UNTRAINED, None, own)
    # Label Studio keeps predictions by version, so whatever else changes them must change the name.
    choices = own.model_dump(include={"order", "mention_threshold", "relation_threshold"}, exclude_defaults=True)
    suffix = f"-{hashlib.sha256(repr(choices).encode()).hexdigest()[:4]}" if choices else ""
    return Served(name + suffix, folder, own)
