"""A copy of a model folder whose labels have new names. The weights stay, so it finds what it found, and training
goes on from them.

Of labels that are merged, one gets the name. The others keep their rows and their former names, which a project's
suggester reads as the present one.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from arcloop.attributes import SEPARATOR, Attribute, split_value
from arcloop.models.config import Schema
from arcloop.models.former_names import FormerNames
from arcloop.models.manifest import check_model, read_manifest
from arcloop.models.renaming import Renaming
from arcloop.models.sources import seal, source_folder
from arcloop.packs.assertions import LEARNT_AS
from arcloop.system.files import new_folder

Value = TypeVar("Value")


def _folders(folder: Path) -> Iterator[Path]:
    """The innermost first. A lender keeps its own names, so none is among them."""
    manifest = read_manifest(folder)
    for name in sorted(set(manifest.sources.values()) - manifest.renamed.keys()):
        yield from _folders(source_folder(folder, name))
    yield folder


def _one_to_one(names: Mapping[str, str], known: Iterable[str]) -> dict[str, str]:
    taken, found = set(known), {}
    for old, new in names.items():
        spellings = [old] if old in taken else [name for name in taken if name.casefold() == old.casefold()]
        if spellings and new not in taken:
            found[min(spellings)] = new
            taken.add(new)
    return found


def renamings_for(folder: Path, former: FormerNames) -> FormerNames:
    """Those that this model can take. Empty if it has them already."""
    manifests = list(map(read_manifest, _folders(folder)))
    labels = {name for manifest in manifests for name in (*manifest.labels.names, *manifest.sources)}
    attributes = [attribute for manifest in manifests for attribute in manifest.labels.attributes]
    values = {
        name: _one_to_one(own, (one for a in attributes if a.name == name for v in a.values for one in split_value(v)))
        for name, own in former.values.items()
    }
    return FormerNames(
        mentions=_one_to_one(former.mentions, labels),
        arcs=_one_to_one(former.arcs, labels),
        values={name: own for name, own in values.items() if own},
    )


def by_new_label(by_label: Mapping[str, Value], names: FormerNames) -> dict[str, Value]:
    """The same values under the new keys."""
    return {names.label(label): value for label, value in by_label.items()}


def _schema(schema: Schema, names: FormerNames) -> Schema:
    def attribute(own: Attribute) -> Attribute:
        values = (SEPARATOR.join(sorted(names.value(own.name, one) for one in split_value(v))) for v in own.values)
        return replace(own, values=tuple(values), labels=tuple(map(names.label, own.labels)))

    lists = ("mention_labels", "relation_labels", "coded_labels", "unpaired_labels")
    changes: dict[str, object] = {key: tuple(map(names.label, getattr(schema, key))) for key in lists}
    return schema.model_copy(update=changes | {"attributes": tuple(map(attribute, schema.attributes))})


def _lent(renaming: Renaming, names: FormerNames) -> Renaming:
    return Renaming(
        mentions={source: names.label(own) for source, own in renaming.mentions.items()},
        arcs={source: names.label(own) for source, own in renaming.arcs.items()},
        values={
            source: {single: (own[0], names.value(*own)) for single, own in values.items()}
            for source, values in renaming.values.items()
        },
    )


def save_relabelled(folder: Path, names: FormerNames, target: Path) -> None:
    """`names` are as `renamings_for` gives them."""
    check_model(folder)
    with new_folder(target, durable=True) as staging:
        shutil.copytree(folder, staging, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for own in list(_folders(staging)):
            manifest = read_manifest(own)
            calibration = manifest.decoding.calibration
            calibration = calibration.model_copy(update={"floors": by_new_label(calibration.floors, names)})
            borrowed = {key: by_new_label(by, names) for key, by in manifest.about.items() if key == "borrowed"}
            learnt_as = by_new_label(
                manifest.about.get(LEARNT_AS) or {n: n for n in manifest.labels.mention_labels}, names
            )
            changes = {
                "labels": _schema(manifest.labels, names),
                "decoding": manifest.decoding.model_copy(update={"calibration": calibration}),
                "about": manifest.about | borrowed | {LEARNT_AS: learnt_as},
                "sources": by_new_label(manifest.sources, names),
                "renamed": {name: _lent(renaming, names) for name, renaming in manifest.renamed.items()},
            }
            seal(manifest.model_copy(update=changes), own)
