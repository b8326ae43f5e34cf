"""The models that a project's labels come from now, and the one that it began with."""

from dataclasses import dataclass
from pathlib import Path

from arcloop.errors import ModelError
from arcloop.models.manifest import check_model, read_manifest
from arcloop.models.sources import FIRST, labels_of, source_folder
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.suggesting.choice import Served, first_model


@dataclass(frozen=True)
class Incumbents:
    """Models by their names, as `arcloop.models.sources` gives them."""

    folders: dict[str, Path]
    holders: dict[str, str]  # from each label that is suggested to the name of its model

    @property
    def first(self) -> Path | None:
        """The starter, or whatever else the project was given."""
        return self.folders.get(FIRST)


def _first(serving: Served, config: LabelConfig) -> Path | None:
    """Once a version serves, a project goes on learning even if the folder that it began with is gone."""
    try:
        if folder := first_model(serving.settings, config).folder:
            check_model(folder)
    except ModelError:
        if not serving.is_trained:
            raise
        return None
    return folder


def incumbents_of(serving: Served, number: int, config: LabelConfig) -> Incumbents:
    """`number` is the serving version's. A newer starter stands in for the copy that the version holds."""
    folders, holders = {}, {}
    if serving.is_trained and serving.folder:
        own, others = f"v{number}", read_manifest(serving.folder).sources
        folders = {own: serving.folder} | {name: source_folder(serving.folder, name) for name in others.values()}
        holders = dict.fromkeys(labels_of(serving.folder), own) | others
    if first := _first(serving, config):
        known = labels_of(first)
        folders[FIRST] = first
        holders = dict.fromkeys(known, FIRST) | {
            label: name for label, name in holders.items() if name != FIRST or label in known
        }
    return Incumbents(folders, holders)
