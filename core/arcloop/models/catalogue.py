"""Finding a starter or a model folder by name, without loading it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from arcloop.errors import ModelError
from arcloop.models.config import Schema
from arcloop.models.manifest import MANIFEST, read_manifest

STARTERS = Path(__file__).parents[1] / "starters"


def starters() -> dict[str, Path]:
    """The installed starters' folders, by name."""
    return {path.parent.name: path.parent for path in sorted(STARTERS.glob(f"*/{MANIFEST}"))}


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


def fitting_starter(mention_labels: Iterable[str]) -> str | None:
    """The starter whose mention labels are all among these."""
    offered = set(mention_labels)
    return next((name for name, folder in starters().items() if offered >= set(_labels(folder).mention_labels)), None)
