"""Exact and near copies among a project's texts. They are only reported: a copy may differ by an amount or a "no"."""

import hashlib
from typing import NamedTuple

from arcloop.text.near_copies import LEAST_SHARED, NEAR_COPY, CopyIndex


class Copy(NamedTuple):
    """A document, and the earlier one that it repeats."""

    name: str
    original: str
    is_exact: bool


class CopyFinder:
    """Remembers a few hundred bytes of each text, and spends the same time on each."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, str] = {}
        self._index = CopyIndex[str](lean=True)

    def add(self, name: str, text: str) -> Copy | None:
        """Take in one more text, and say which earlier one it repeats, if any."""
        digest = hashlib.blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=16).digest()
        if digest in self._by_digest:
            return Copy(name, self._by_digest[digest], is_exact=True)
        self._by_digest[digest] = name
        for match in self._index.add(name, text):
            if match.of_longer >= NEAR_COPY and match.n_shared >= LEAST_SHARED:  # "Grade 2" does not copy "Grade 3"
                return Copy(name, match.key, is_exact=False)
        return None
