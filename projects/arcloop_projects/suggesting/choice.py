"""Which model serves a project, under which version name. Cheap enough for every /setup."""

import hashlib
import logging
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from arcloop.errors import FormatError, ModelError
from arcloop.models.catalogue import find_model, fitting_starter
from arcloop.models.manifest import MANIFEST, check_model
from arcloop.settings import ProjectSettings, Settings
from arcloop.system.files import checksum
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.memory.memory import Learnt
from arcloop_projects.store import projects, versions
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

log = logging.getLogger(__name__)
UNTRAINED, TRAINED = "untrained", "arcloop-v"
_SHAPING_SETTINGS = {"order", "mention_threshold", "relation_threshold", "blind_share", "terminology", "domains"}


@dataclass(frozen=True)
class Served:
    """A model with the settings that shape its suggestions. `folder` is None if there is no model."""

    version: str
    folder: Path | None
    settings: ProjectSettings
    learnt: Learnt = field(default_factory=Learnt)

    @property
    def is_trained(self) -> bool:
        """Whether it was made from this project's corrections."""
        return self.version.startswith(TRAINED)


@lru_cache(maxsize=64)
def _stamp_when(path: Path, _modified: int) -> str:
    return checksum(path)[:6]


def _stamp(path: Path) -> str:
    return _stamp_when(path, path.stat().st_mtime_ns)


def _suffix(own: ProjectSettings) -> str:
    """Label Studio keeps predictions by version, so a setting that changes them must change the version's name."""
    choices = own.model_dump(include=_SHAPING_SETTINGS, exclude_defaults=True)
    if own.terminology:
        if not Path(own.terminology).is_file():
            raise FormatError(f"The terminology {own.terminology} is missing. Restore it, or change the setting.")
        choices["terminology"] = _stamp(Path(own.terminology))
    return f"-{hashlib.sha256(repr(choices).encode()).hexdigest()[:4]}" if choices else ""


def starter_for(config: LabelConfig) -> str | None:
    """The starter that fits the config's labels."""
    return fitting_starter(config.mention_labels.values(), config.relation_labels.values())


def first_model(own: ProjectSettings, config: LabelConfig) -> Served:
    """What a project serves before its first promotion: its `model`, else a starter that fits its labels."""
    name = own.model or starter_for(config)
    if not name or name == "none":
        return Served(UNTRAINED + (_suffix(own) if own.terminology or own.blind_share else ""), None, own)
    folder = find_model(name)
    return Served(f"{folder.name}-{_stamp(folder / MANIFEST)}{_suffix(own)}", folder, own)


def served(db: Connection, settings: Settings, project: Project | None, config: LabelConfig) -> Served:
    """What serves the project now. An unknown project gets the installation's defaults."""
    own = settings.for_project(project.settings if project else {})
    version = versions.serving_version(db, project) if project else None
    if not version or not version.folder:
        return first_model(own, config)
    learnt = Learnt(version.revision, frozenset(version.learnt or ()))
    return Served(f"{TRAINED}{version.number}{_suffix(own)}", settings.models / version.folder, own, learnt)


def roll_back(database: Database, settings: Settings, project: Project, number: int | None) -> int:
    """Serve a kept version, and return its number. Raises ModelError, and changes nothing, if it is damaged."""
    with database.read() as db:
        version = versions.kept_version(db, project, number)
    if version and version.folder:
        check_model(settings.models / version.folder)  # this reads every weight, so the store is not held meanwhile
    with database.write() as db:
        return versions.roll_back(db, project, version.number if version else 0)


def replace_damaged(database: Database, settings: Settings, key: int) -> bool:
    """If the serving version's files are damaged, serve the last good one. Says whether anything changed."""
    changed = False
    while True:
        with database.read() as db:
            version = versions.serving_version(db, projects.by_key(db, key))
        if not version or not version.folder:
            return changed
        try:
            check_model(settings.models / version.folder)
        except ModelError as error:
            log.error("Version %s cannot be served. %s", version.number, error)
            with database.write() as db:
                versions.withdraw(db, version, str(error))
            changed = True
        else:
            return changed
