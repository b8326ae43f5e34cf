"""The model folder that a project with borrowed labels begins with.

It takes every label from a copy of its lender, renamed. Its own members are the chief lender's, pruned, for training to
go on from. So it is served, judged, copied and exported as any other model is.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from arcloop.borrowing.pruning import prune, pruned_schema
from arcloop.document import CODE
from arcloop.errors import ArcloopError, ModelError
from arcloop.models.catalogue import find_model
from arcloop.models.lineage import Lineage, read_lineage, write_lineage
from arcloop.models.manifest import MANIFEST, Manifest, check_model, read_manifest
from arcloop.models.renaming import Renaming
from arcloop.models.sources import copy_model, seal, source_folder
from arcloop.models.terms_of_use import about_terms
from arcloop.system.files import checksum, new_folder

BORROWED = "borrowed"  # the name of such a model, and the key of `borrowed_by` in its manifest's `about`


def borrowed_by(folder: Path | None) -> dict[str, str]:
    """From each label of such a model to what it is, such as "STARTER:LABEL", or only to its lender if the name
    is the same there. Empty for any other model.
    """
    found: dict[str, str] = read_manifest(folder).about.get(BORROWED, {}) if folder else {}
    return found


def borrowed_model(lent: Mapping[str, Renaming], models: Path) -> Path:
    """The folder for these lenders, which is made when it is first asked for. It holds nothing of a project's."""
    content = [(Path(name).name, checksum(find_model(name) / MANIFEST), own) for name, own in lent.items()]
    folder = models / BORROWED / hashlib.sha256(repr(content).encode()).hexdigest()[:12]
    if not (folder / MANIFEST).is_file():
        models.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            _save(lent, folder)
        except (ArcloopError, OSError):
            if not (folder / MANIFEST).is_file():  # or else another process has made it meanwhile
                raise
    return folder


def _origins(lender: str, renaming: Renaming) -> dict[str, str]:
    values = ((f"{name}.{value}", new[0]) for name, own in renaming.values.items() for value, new in own.items())
    sources: dict[str, list[str]] = {}
    for source, label in (*renaming.mentions.items(), *renaming.arcs.items(), *values):
        sources.setdefault(label, []).append(source)
    renamed = {
        label for label, own in sources.items() if any(s.split(".")[0].casefold() != label.casefold() for s in own)
    }
    return {
        label: Path(lender).name + (f":{'+'.join(own)}" if label in renamed else "") for label, own in sources.items()
    }


def _pruned(manifest: Manifest, renaming: Renaming) -> Manifest:
    names, calibration = renaming.mentions | renaming.arcs, manifest.decoding.calibration
    floors = {new: calibration.floors[own] for own, new in names.items() if own in calibration.floors}
    decoding = manifest.decoding.model_copy(update={"calibration": calibration.model_copy(update={"floors": floors})})
    return manifest.model_copy(update={"labels": pruned_schema(manifest.labels, renaming), "decoding": decoding})


def _save(lent: Mapping[str, Renaming], target: Path) -> None:
    folders = {lender: find_model(lender) for lender in lent}
    manifests = {lender: check_model(folder) for lender, folder in folders.items()}
    joint = [lender for lender in lent if all(spec.kind == "joint" for spec in manifests[lender].members)]
    if not joint:
        raise ModelError(f"{min(lent)} has one of the papers' architectures, so it cannot lend labels by itself.")
    chief = max(joint, key=lambda lender: len(set(lent[lender].mentions.values())))
    sources: dict[str, str] = {}
    renamed, origins, lineage = {}, dict[str, str](), Lineage()
    with new_folder(target, durable=True) as staging:
        copy_model(folders[chief], staging)
        for weights in staging.glob("member-*/weights.safetensors"):
            prune(weights, manifests[chief].labels, lent[chief])
        chief_last = sorted(lent, key=lambda lender: lender == chief)  # so that it has the last word
        for number, lender in enumerate(chief_last):
            name, schema = f"lender{number}", lent[lender].schema_for(manifests[lender].labels)
            copy_model(folders[lender], source_folder(staging, name), with_sources=True)
            labels = schema.names | schema.attribute_names | ({CODE} if schema.has_codes else set())
            sources |= dict.fromkeys(sorted(labels), name)
            origins |= {label: origin for label, origin in _origins(lender, lent[lender]).items() if label in labels}
            renamed[name] = lent[lender]
            lineage |= read_lineage(folders[lender])
        write_lineage(lineage, staging)
        about = manifests[chief].about | about_terms(folders.values()) | {BORROWED: origins}
        changes = {"sources": sources, "renamed": renamed, "about": about}
        seal(_pruned(manifests[chief], lent[chief]).model_copy(update=changes), staging)
