"""Finding the texts that repeat one another, whole or in part, from a small sketch of each.

Model folders store sketches (lineage.json), so what `sketch` gives for a text must never change.
"""

import re
import zlib
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from arcloop.text.words import fold

SKETCH_SIZE = 32
NEAR_COPY = 0.8  # the share of a text's three-word runs that must stand in another
LEAST_SHARED = 6  # hashes; fewer could be a stock phrase
_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])+")

Sketch = tuple[int, ...]
Key = TypeVar("Key")


def _runs(text: str) -> list[int]:
    """Hashes of the three-word runs, lowest first. Numbers are left out: procedures recur with new amounts."""
    words = list(map(fold, _WORD.findall(text)))
    return sorted({zlib.crc32(" ".join(words[at : at + 3]).encode()) for at in range(max(1, len(words) - 2))})


def sketch(text: str) -> Sketch:
    """A small sample of the text's runs, which is the same wherever the text is the same: the lowest hashes."""
    return tuple(_runs(text)[:SKETCH_SIZE])


class Match(NamedTuple, Generic[Key]):
    """A known text that shares runs with another, and the share of each one's runs that stand in both."""

    key: Key
    of_shorter: float
    of_longer: float
    n_shared: int  # hashes. There are fewer than LEAST_SHARED only if two short texts have the same words

    @property
    def is_near_copy(self) -> bool:
        """Whether one text is a copy, a near-copy or a large part of the other."""
        return self.of_shorter >= NEAR_COPY


class CopyIndex(Generic[Key]):
    """Known texts, each under a key of the caller's. A look-up costs the same however many there are.

    A `lean` index keeps a few hundred bytes of each text instead of a few thousand. It finds whole near-copies just
    as well, but may miss a text that is only a part of a known one.
    """

    def __init__(self, *, lean: bool = False) -> None:
        # How many of its hashes a text is filed under, and how many texts are looked at for one hash, which bounds
        # the cost of a stock phrase.
        self._n_filed, self._max_sharers = (4, 25) if lean else (SKETCH_SIZE, 200)
        self._keys: list[Key] = []
        self._sketches: list[bytes] = []
        self._first: dict[bytes, int] = {}  # from a sketch to the first text that has it
        self._sharers: dict[int, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._keys)

    def add_sketch(self, key: Key, hashes: Sequence[int]) -> None:
        """Take in a text of which only the sketch is left. Of texts with one sketch, the first stands for all."""
        packed = array("I", hashes).tobytes()
        if self._first.setdefault(packed, len(self)) == len(self):
            for value in hashes[: self._n_filed]:
                self._sharers[value].append(len(self))
            self._keys.append(key)
            self._sketches.append(packed)

    def add(self, key: Key, text: str) -> list[Match[Key]]:
        """Take in a text. Returns its `matches` among the earlier ones."""
        runs = _runs(text)
        found = self._matches(runs)
        self.add_sketch(key, runs[:SKETCH_SIZE])
        return found

    def matches(self, text: str) -> list[Match[Key]]:
        """The known texts that share more than a stock phrase with this one, earliest first."""
        return self._matches(_runs(text))

    def _matches(self, runs: list[int]) -> list[Match[Key]]:
        shared = Counter(chain.from_iterable(self._sharers.get(value, ())[-self._max_sharers :] for value in runs))
        if self._n_filed < SKETCH_SIZE:
            own = set(runs)
            shared = Counter({known: len(own.intersection(self._hashes(known))) for known in shared})
        found = {known: n_shared for known, n_shared in shared.items() if n_shared >= LEAST_SHARED}
        if (same := self._first.get(array("I", runs[:SKETCH_SIZE]).tobytes())) is not None:
            found[same] = len(self._hashes(same))
        return [self._match(known, found[known], runs) for known in sorted(found)]

    def _hashes(self, known: int) -> Sequence[int]:
        return memoryview(self._sketches[known]).cast("I")

    def _match(self, known: int, n_shared: int, runs: list[int]) -> Match[Key]:
        hashes = self._hashes(known)
        # A full sketch speaks only of the hashes up to its last; a shorter one is the whole of its text.
        n_comparable = bisect_right(runs, hashes[-1]) if len(hashes) == SKETCH_SIZE else len(runs)
        shorter, longer = sorted((n_comparable, len(hashes)))
        return Match(self._keys[known], n_shared / shorter, n_shared / longer, n_shared)


def copy_groups(texts: Iterable[str]) -> list[int]:
    """For each text, the place of the first text of its group. Near-copies, and theirs in turn, make one group."""
    index = CopyIndex[int]()
    leaders: list[int] = []

    def leader(place: int) -> int:
        while leaders[place] != place:
            leaders[place] = leaders[leaders[place]]
            place = leaders[place]
        return place

    for place, text in enumerate(texts):
        leaders.append(place)
        joined = {place, *(leader(match.key) for match in index.add(place, text) if match.is_near_copy)}
        for other in joined:
            leaders[other] = min(joined)
    return [leader(place) for place in range(len(leaders))]
