"""The models that a project's labels come from now, and the one that it began with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from arcloop.borrowing.folder import borrowed_by
from arcloop.errors import ModelError
from arcloop.models.catalogue import GPU_SUFFIX
from arcloop.models.manifest import check_model, read_manifest
from arcloop.models.sources import FIRST, labels_of, source_folder
from arcloop.predicting.aids import Standing
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.suggesting.borrowing import given_model
from arcloop_projects.suggesting.choice import Served, first_model
from arcloop_projects.suggesting.origins import aided_labels


@dataclass(frozen=True)
class Incumbents:
    """Models by their names, as `arcloop.models.sources` gives them."""

    folders: dict[str, Path]
    holders: dict[str, str]  # from each label that is suggested to the name of its model
    borrowed: Mapping[str, str] = field(default_factory=dict)  # as `borrowed_by` gives it for the first model
    newly_borrowed: frozenset[str] = frozenset()  # the labels whose loans have changed since the version was made
    aided: Mapping[str, str] = field(default_factory=dict)  # the labels that an aid serves instead, with its name
    standing: Standing = field(default_factory=Standing)  # the serving version's

    @property
    def first(self) -> Path | None:
        """The starter, or whatever else the project was given."""
        return self.folders.get(FIRST)


def _first(serving: Served, config: LabelConfig) -> Path | None:
    """Once a version serves, a project goes on learning even if the folder that it began with is gone."""
    try:
        if folder := first_model(serving, config).folder:
            check_model(folder)
    except ModelError:
        if not serving.is_trained:
            raise
        return None
    return folder


def _newly_borrowed(serving: Served, borrowed: Mapping[str, str], config: LabelConfig) -> frozenset[str]:
    before, usual = serving.report.get("borrowed", {}), Path(given_model(serving.settings, config) or "").name
    labels = {*borrowed, *before} if serving.is_trained else ()

    def lender(loans: Mapping[str, str], label: str) -> str:
        return loans.get(label, usual).replace(GPU_SUFFIX, "")  # a twin that takes over is no new loan

    return frozenset(label for label in labels if lender(borrowed, label) != lender(before, label))


def incumbents_of(serving: Served, number: int, config: LabelConfig) -> Incumbents:
    """`number` is the serving version's. A newer starter stands in for the copy that the version holds.

    What has been borrowed since is the first model's, until it is beaten.
    """
    folders, holders = {}, {}
    if serving.is_trained and serving.folder:
        own, others = f"v{number}", read_manifest(serving.folder).sources
        folders = {own: serving.folder} | {name: source_folder(serving.folder, name) for name in others.values()}
        holders = dict.fromkeys(labels_of(serving.folder), own) | others
    aided = aided_labels(serving, config)
    if not (first := _first(serving, config)):
        return Incumbents(folders, holders, aided=aided, standing=serving.standing)
    known, borrowed = labels_of(first), borrowed_by(first)
    changed = _newly_borrowed(serving, borrowed, config)
    kept = {label: name for label, name in holders.items() if name != FIRST and label not in changed & known}
    aided = {label: name for label, name in aided.items() if label not in changed & known}
    holders = dict.fromkeys(known, FIRST) | kept
    return Incumbents(folders | {FIRST: first}, holders, borrowed, changed, aided, serving.standing)
