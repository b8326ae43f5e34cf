"""A list and a set of names that are kept on disk, so that memory does not grow with the number of documents."""

import hashlib
import json
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Self


class Spool:
    """Holds JSON values in a temporary file that has no name. The file goes when the spool is closed or dropped."""

    def __init__(self) -> None:
        self._file, self._length = tempfile.TemporaryFile(), 0  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._length

    def append(self, value: Any) -> None:
        """Add a value. All values are added before any is read."""
        self._file.write(json.dumps(value).encode() + b"\n")
        self._length += 1

    def extend(self, values: Iterable[Any]) -> None:
        """Add each of the values."""
        for value in values:
            self.append(value)

    def lines(self) -> Iterator[bytes]:
        """Each value as JSON, from the first."""
        self._file.seek(0)
        yield from iter(self._file.readline, b"")

    def __iter__(self) -> Iterator[Any]:
        return map(json.loads, self.lines())


def _key(name: str) -> bytes:
    return hashlib.blake2b(name.casefold().encode(errors="surrogatepass"), digest_size=16).digest()


class Names:
    """Gives out each name once, whatever its letter case. It keeps their hashes, in a temporary file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE uses (name BLOB PRIMARY KEY, count INTEGER) WITHOUT ROWID")
        weakref.finalize(self, self._db.close)

    def use(self, name: str) -> int:
        """Note a use of the name, and say which one that is."""
        count = self._n_uses(name) + 1
        self._db.execute("REPLACE INTO uses VALUES (?, ?)", (_key(name), count))
        return count

    def _n_uses(self, name: str) -> int:
        row = self._db.execute("SELECT count FROM uses WHERE name = ?", (_key(name),)).fetchone()
        return int(row[0]) if row else 0

    def unused(self, wanted: str) -> str:
        """The name itself, and from its second use on NAME-2, NAME-3 and so on."""
        while (count := self.use(wanted)) > 1:
            if not self._n_uses(numbered := f"{wanted}-{count}"):
                self.use(numbered)
                return numbered
        return wanted
