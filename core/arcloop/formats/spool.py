"""A list that is kept on disk, for writers that must see every document before they write the first."""

import json
import tempfile
from collections.abc import Iterator
from typing import Any, Self


class Spool:
    """Holds JSON values in a temporary file that has no name, and that vanishes with the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (closed by __exit__)
        self._length = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._length

    def append(self, value: Any) -> None:
        """Add a value. All values are added before any is read."""
        self._file.write(json.dumps(value).encode() + b"\n")
        self._length += 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return map(json.loads, self._file)
