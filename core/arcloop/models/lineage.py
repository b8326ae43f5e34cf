"""Which texts a model learnt from, kept as hashes, so that it is never judged on one of them or on a near-copy."""

import json
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from arcloop.errors import ModelError
from arcloop.text.near_copies import CopyIndex, Sketch, sketch

LINEAGE = "lineage.json"


class Lineage:
    """Sketches of texts. `text in lineage` holds for each of them, for a near-copy, and for a large part of one."""

    def __init__(self, sketches: Iterable[Sketch] = ()) -> None:
        self.sketches = list(dict.fromkeys(sketches))

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Lineage":
        """The lineage of a model that learnt these texts' gold."""
        return cls(map(sketch, texts))

    def __or__(self, other: "Lineage") -> "Lineage":
        return Lineage([*self.sketches, *other.sketches])

    def __len__(self) -> int:
        return len(self.sketches)

    @cached_property
    def _index(self) -> CopyIndex[Sketch]:
        index = CopyIndex[Sketch]()
        for known in self.sketches:
            index.add_sketch(known, known)
        return index

    def __contains__(self, text: str) -> bool:
        return next(self.sources_of(text), None) is not None

    def sources_of(self, text: str) -> Iterator[Sketch]:
        """The sketches of the texts that this one is a copy, a near-copy or a large part of."""
        return (match.key for match in self._index.matches(text) if match.is_near_copy)


def read_lineage(folder: Path | None) -> Lineage:
    """A model folder's lineage. It is empty for a model of format 1, which recorded none."""
    if folder is None or not (folder / LINEAGE).is_file():
        return Lineage()
    try:
        return Lineage(tuple(array("I", values)) for values in json.loads((folder / LINEAGE).read_bytes()))
    except (ValueError, TypeError, OverflowError) as error:
        raise ModelError(f"{folder / LINEAGE} is damaged. Restore the model folder from a copy.") from error


def write_lineage(lineage: Lineage, folder: Path) -> None:
    """Put the lineage into a model folder that is being made."""
    (folder / LINEAGE).write_text(json.dumps(lineage.sketches, separators=(",", ":")) + "\n")
