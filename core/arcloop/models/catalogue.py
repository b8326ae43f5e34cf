"""Finding a starter or a model folder by name, without loading it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from arcloop.errors import ModelError
from arcloop.models.config import Schema
from arcloop.models.manifest import MANIFEST, read_manifest
from arcloop.packs.assertions import CLASSIFIER_FILE
from arcloop.packs.known import all_packs

GPU_SUFFIX = "-trf"  # after a light starter's name, it names that one's twin: the same labels, with an adapter too


def starters() -> dict[str, Path]:
    """The installed starters' folders, by name."""
    folders = (path.parent for pack in all_packs() for path in pack.folder.glob(f"starters/*/{MANIFEST}"))
    return dict(sorted((folder.name, folder) for folder in folders))


def light_starters() -> dict[str, Path]:
    """Those that need no GPU and no download."""
    return {name: folder for name, folder in starters().items() if not name.endswith(GPU_SUFFIX)}


def gpu_starters() -> dict[str, Path]:
    """The light ones' twins."""
    return {name: folder for name, folder in starters().items() if name.endswith(GPU_SUFFIX)}


def find_model(name: str | Path) -> Path:
    """A model folder by its path, else a starter by its name."""
    if (Path(name) / MANIFEST).is_file() or (Path(name).is_dir() and str(name) not in starters()):
        return Path(name)
    if found := starters().get(str(name)):
        return found
    raise ModelError(
        f"There is no model {str(name)!r}. Give a model folder or a starter: "
        f"{', '.join(starters()) or 'none is installed'}."
    )


@cache
def _labels(folder: Path) -> Schema:
    return read_manifest(folder).labels


def fitting_starter(mention_labels: Iterable[str], relation_labels: Iterable[str]) -> str | None:
    """The light starter whose mention labels are all among these, unless all it shares could mean something else."""
    mentions, arcs = set(mention_labels), {label.casefold() for label in relation_labels}
    common = {label for pack in all_packs() for label in pack.common_labels}
    for name, folder in light_starters().items():
        own = _labels(folder)
        shared = {*own.mention_labels, *(label for label in own.relation_labels if label.casefold() in arcs)}
        if mentions.issuperset(own.mention_labels) and shared - common:
            return name
    return None


def classifier_file(folder: Path | None, schema: Schema) -> Path | None:
    """A model's own classifier of assertions, else that of the starter with its labels. None stands for the pack's."""
    starter = fitting_starter(schema.mention_labels, schema.relation_labels)
    paths = (own / CLASSIFIER_FILE for own in (folder, starters().get(starter or "")) if own)
    return next(filter(Path.is_file, paths), None) if any(pack.assertions for pack in schema.packs.members) else None
