"""The documents that a project has already, so that importing again adds only what is new."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from arcloop.document import Document


def digest(value: object) -> bytes:
    """A short stand-in for any JSON value."""
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=12).digest()


@dataclass(slots=True)
class KnownTask:
    """A task's own columns and BRAT lines, as digests."""

    columns: dict[str, bytes]
    ann: bytes
    is_claimed: bool = False


class ExistingTasks:
    """Each task stands for one document at most, so two equal rows of a table stay two tasks."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._n_uses: Counter[str] = Counter()
        self._by_name: dict[bytes, list[KnownTask]] = defaultdict(list)
        self._by_columns: dict[bytes, list[KnownTask]] = defaultdict(list)

    def add(self, name: str, text: str, metadata: Mapping[str, Any], ann: object) -> None:
        """Take in one of the project's tasks."""
        task = KnownTask({key: digest(value) for key, value in metadata.items()}, digest(ann))
        self.names.add(name)
        self._by_name[digest([name, text])].append(task)
        self._by_columns[digest([text, metadata])].append(task)

    def claim(self, document: Document) -> KnownTask | None:
        """The task that holds this document: it has the same text and name, and no column with another value.

        A name that comes from a row's place changes when rows are added, so there the columns alone may decide.
        """
        if document.is_name_derived and document.metadata:
            same = self._by_columns.get(digest([document.text, document.metadata]), [])
            while same and same[-1].is_claimed:
                same.pop()
            if same:
                same[-1].is_claimed = True
                return same[-1]
        own = {key: digest(value) for key, value in document.metadata.items()}
        for task in self._by_name.get(digest([document.name, document.text]), ()):
            if not task.is_claimed and all(task.columns.get(key, value) == value for key, value in own.items()):
                task.is_claimed = True
                return task
        return None

    def with_free_name(self, document: Document) -> Document:
        """The document as ID-2 or ID-3 if a task has its name, as when next month's table repeats an id."""
        name = document.name
        while name in self.names:
            self._n_uses[document.name] += 1
            name = f"{document.name}-{self._n_uses[document.name] + 1}"
        return replace(document, name=name)
