"""Which texts a model learnt from, kept as hashes, so that it is never judged on one of them or on a near-copy."""

import heapq
import json
import re
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from arcloop.codes.spelling import fold
from arcloop.errors import ModelError

LINEAGE = "lineage.json"
SKETCH_SIZE = 32
NEAR_COPY = 0.8  # the share of a text's three-word runs that must stand in another
_LEAST_SHARED = 6  # hashes; fewer could be a stock phrase
_MAX_SHARERS = 200  # texts looked at for each hash, which bounds the cost of a stock phrase

Sketch = tuple[int, ...]


def _runs(text: str) -> set[int]:
    """Hashes of the three-word runs. Numbers are left out: patents repeat a procedure with new amounts."""
    words = [fold(word) for word in re.findall(r"(?:[^\W\d_]|[\u0300-\u036f])+", text)]
    return {zlib.crc32(" ".join(words[at : at + 3]).encode()) for at in range(max(1, len(words) - 2))}


def sketch(text: str) -> Sketch:
    """A small sample of the text's runs, which is the same wherever the text is the same: the lowest hashes."""
    return tuple(heapq.nsmallest(SKETCH_SIZE, _runs(text)))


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
    def _sharers(self) -> dict[int, list[Sketch]]:
        sharers = defaultdict(list)
        for known in self.sketches:
            for value in known:
                sharers[value].append(known)
        return dict(sharers)

    @cached_property
    def _exact(self) -> frozenset[Sketch]:
        return frozenset(self.sketches)

    def __contains__(self, text: str) -> bool:
        return next(self.sources_of(text), None) is not None

    def sources_of(self, text: str) -> Iterator[Sketch]:
        """The sketches of the texts that this one is a copy, a near-copy or a large part of."""
        runs = sorted(_runs(text))
        if (own := tuple(runs[:SKETCH_SIZE])) in self._exact:
            yield own
        shared = Counter(known for value in runs for known in self._sharers.get(value, ())[-_MAX_SHARERS:])
        for known, n_shared in shared.items():
            # A full sketch speaks only of the hashes up to its last; a shorter one is the whole of its text.
            n_comparable = bisect_right(runs, known[-1]) if len(known) == SKETCH_SIZE else len(runs)
            if n_shared >= _LEAST_SHARED and n_shared >= NEAR_COPY * min(n_comparable, len(known)):
                yield known


def read_lineage(folder: Path | None) -> Lineage:
    """A model folder's lineage. It is empty for a model of format 1, which recorded none."""
    if folder is None or not (folder / LINEAGE).is_file():
        return Lineage()
    try:
        return Lineage(tuple(values) for values in json.loads((folder / LINEAGE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{folder / LINEAGE} is damaged. Restore the model folder from a copy.") from error


def write_lineage(lineage: Lineage, folder: Path) -> None:
    """Put the lineage into a model folder that is being made."""
    (folder / LINEAGE).write_text(json.dumps(lineage.sketches, separators=(",", ":")) + "\n")
