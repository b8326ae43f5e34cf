"""Exact and near copies among a project's texts. They are only reported: a copy may differ by an amount or a "no"."""

import hashlib
from array import array
from collections import defaultdict
from typing import NamedTuple

from arcloop.models.lineage import sketch

NEAR = 0.8  # the share of their three-word runs that two texts have in common, numbers aside
_N_KEYS = 4  # of a sketch's lowest hashes; near copies all but surely share one
_MAX_SHARERS = 25  # texts kept for each hash, which bounds the cost of a stock phrase
_LEAST_RUNS = 6  # a shorter text can only be an exact copy


class Copy(NamedTuple):
    """A document, and the earlier one that it repeats."""

    name: str
    original: str
    is_exact: bool


class CopyFinder:
    """Remembers a few hundred bytes of each text, and spends the same time on each."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, str] = {}
        self._by_hash: dict[int, list[tuple[str, array[int]]]] = defaultdict(list)

    def add(self, name: str, text: str) -> Copy | None:
        """Take in one more text, and say which earlier one it repeats, if any."""
        digest = hashlib.blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=16).digest()
        if digest in self._by_digest:
            return Copy(name, self._by_digest[digest], is_exact=True)
        self._by_digest[digest] = name
        own = array("Q", sketch(text))
        if len(own) < _LEAST_RUNS:
            return None
        for key in own[:_N_KEYS]:
            for other_name, other in self._by_hash.get(key, ()):
                if _similarity(own, other) >= NEAR:
                    return Copy(name, other_name, is_exact=False)
        for key in own[:_N_KEYS]:
            self._by_hash[key] = [*self._by_hash[key][1 - _MAX_SHARERS :], (name, own)]
        return None


def _similarity(one: "array[int]", other: "array[int]") -> float:
    """Among the lowest hashes of both texts together, the share that is in each: an estimate of Jaccard's index."""
    shared = set(one).intersection(other)
    if 2 * len(shared) < len(one):
        return 0.0
    lowest = sorted({*one, *other})[: max(len(one), len(other))]
    return len(shared.intersection(lowest)) / len(lowest)
