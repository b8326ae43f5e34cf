"""Which model serves a project, under which version name. Cheap enough for every /setup."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.borrowing.folder import BORROWED, borrowed_model
from arcloop.borrowing.matches import Match
from arcloop.errors import FormatError, ModelError
from arcloop.models.catalogue import find_model
from arcloop.models.manifest import MANIFEST, check_model
from arcloop.predicting.aids import Standing
from arcloop.settings import ProjectSettings, Settings
from arcloop.system.files import checksum
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_projects.memory.memory import Learnt
from arcloop_projects.store import projects, versions
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.borrowing import given_model, lent_to, stored_matches
from arcloop_projects.suggesting.gpu_starters import with_twin

log = logging.getLogger(__name__)
UNTRAINED, TRAINED = "untrained", "arcloop-v"
_SHAPING_SETTINGS = {
    "order",
    "mention_threshold",
    "relation_threshold",
    "blind_share",
    "terminology",
    "domains",
    "llm_url",
}


@dataclass(frozen=True)
class Served:
    """A model with the settings that shape its suggestions. `folder` is None if there is no model."""

    version: str
    folder: Path | None
    settings: ProjectSettings
    learnt: Learnt = field(default_factory=Learnt)
    report: Mapping[str, Any] = field(default_factory=dict)  # of the run that made it
    models: Path | None = None  # the installation's folder, where a model of borrowed labels is put
    matches: Sequence[Match] = ()  # those found between the project's labels and the starters'

    @property
    def standing(self) -> Standing:
        """With the term list and the language model. A threshold of the user's own brings back what is withheld."""
        withheld = () if self.settings.mention_threshold else self.report.get("withheld", ())
        return Standing(withheld=withheld, held=self.report.get("held", {}), unlisted=self.report.get("unlisted", ()))

    @property
    def works_ahead(self) -> bool:
        """Whether it has a model of any kind, whose suggestions are sent to Label Studio before they are asked for."""
        return bool(self.folder or self.settings.llm_url)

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
    return given_model(ProjectSettings(), config)


def _first_folder(serving: Served, config: LabelConfig) -> tuple[str, Path | None]:
    """The starting model's name and folder."""
    if serving.models and (lent := lent_to(serving.settings, config, serving.matches)):
        return BORROWED, borrowed_model(lent, serving.models)
    if given := given_model(serving.settings, config):
        return (folder := find_model(given)).name, folder
    return UNTRAINED, None


def first_model(serving: Served, config: LabelConfig) -> Served:
    """What the project serves before its first promotion: its `model` or a starter that fits, with what it borrows."""
    own, (name, folder) = serving.settings, _first_folder(serving, config)
    if folder:
        name += f"-{_stamp(folder / MANIFEST)}"
    if folder or own.terminology or own.blind_share or own.llm_url:
        name += _suffix(own)
    return replace(serving, version=name, folder=folder, learnt=Learnt(), report={})


def _without_model(settings: Settings, project: Project | None, config: LabelConfig) -> Served:
    own = with_twin(settings.for_project(project.settings if project else {}), config, settings.models)
    return Served(UNTRAINED, None, own, models=settings.models, matches=stored_matches(project))


def starting_folder(settings: Settings, project: Project) -> Path | None:
    """The folder of `first_model`. It matters even after a promotion, as the last resort of a rollback."""
    try:
        config = read_config(project.label_config)
    except FormatError:
        chosen = settings.for_project(project.settings).model
        return find_model(chosen) if chosen and chosen != "none" else None
    return _first_folder(_without_model(settings, project, config), config)[1]


def served(db: Connection, settings: Settings, project: Project | None, config: LabelConfig) -> Served:
    """What serves the project now. An unknown project gets the installation's defaults."""
    bare = _without_model(settings, project, config)
    version = versions.serving_version(db, project) if project else None
    if not version or not version.folder:
        return first_model(bare, config)
    return replace(
        bare,
        version=f"{TRAINED}{version.number}{_suffix(bare.settings)}",
        folder=settings.models / version.folder,
        learnt=Learnt(version.revision, frozenset(version.learnt or ())),
        report=version.report,
    )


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
