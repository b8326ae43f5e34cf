"""A model folder that takes some labels from other models, which it holds copies of.

A project's version is such a folder: a new label may come from its own members, and the rest from the starter. It needs
nothing outside itself, so it can be backed up, moved and loaded like any other.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from arcloop.document import CODE
from arcloop.models.lineage import read_lineage, write_lineage
from arcloop.models.manifest import MANIFEST, Manifest, read_manifest
from arcloop.models.terms_of_use import about_terms
from arcloop.system.files import checksum, new_folder

FIRST = "start"  # the name of the model that a project began with; a version's is "v" and its number
AIDS = TERM_LIST, LANGUAGE_MODEL = "terms", "llm"  # sources that no folder holds
_TITLES = {FIRST: "the starting model", TERM_LIST: "the term list", LANGUAGE_MODEL: "the language model"}
_SOURCES = "sources"


def source_title(name: str) -> str:
    """A source's name in a sentence."""
    return _TITLES.get(name) or f"version {name.removeprefix('v')}"


def source_folder(folder: Path, name: str) -> Path:
    """Where in a model's folder the copy of that source lies."""
    return folder / _SOURCES / name


def labels_of(folder: Path) -> frozenset[str]:
    """The mention labels, arc labels and attributes that the folder's own members know, and CODE if they give codes."""
    manifest = read_manifest(folder)
    if manifest.renamed:  # it shows only what it borrows
        return frozenset(manifest.sources)
    schema = manifest.labels
    return schema.names | set(schema.suggested_attributes) | ({CODE} if schema.has_codes else set())


def copy_model(folder: Path, target: Path, *, with_sources: bool = False) -> None:
    """The model's files, in whichever format they have."""
    content = json.loads((folder / MANIFEST).read_bytes())
    if not with_sources:
        content.pop("sources", None)
        content.pop("renamed", None)
        content["checksums"] = {
            name: own for name, own in content["checksums"].items() if not name.startswith(_SOURCES)
        }
    for path in folder.rglob("*"):
        if (name := path.relative_to(folder).as_posix()) in content["checksums"]:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)
    (target / MANIFEST).write_text(json.dumps(content, indent=1) + "\n")


def save_with_sources(own: Path, sources: Mapping[str, str], folders: Mapping[str, Path], target: Path) -> None:
    """Copy the model in `own`, with each label of `sources` to come from the model of that name among `folders`."""
    with new_folder(target, durable=True) as staging:
        copy_model(own, staging)
        lineage = read_lineage(own)
        for name in set(sources.values()):
            copy_model(folders[name], source_folder(staging, name), with_sources=name == FIRST)
            lineage |= read_lineage(folders[name])
        write_lineage(lineage, staging)
        manifest = read_manifest(own)
        about = manifest.about | about_terms([own, *(folders[name] for name in set(sources.values()))])
        seal(manifest.model_copy(update={"sources": dict(sources), "renamed": {}, "about": about}), staging)


def seal(manifest: Manifest, folder: Path) -> None:
    """Write the manifest into a folder that is being made, with the checksums of all its other files."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    checksums = {path.relative_to(folder).as_posix(): checksum(path) for path in files}
    content = manifest.model_copy(update={"checksums": checksums}).model_dump(mode="json")
    (folder / MANIFEST).write_text(json.dumps(content, indent=1) + "\n")
