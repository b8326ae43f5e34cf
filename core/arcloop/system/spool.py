"""A list that is kept on disk, for work that must see all of its items before it can use the first."""

import json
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
