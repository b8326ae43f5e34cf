"""A corpus kept on disk between reading it and making its tasks, which need a config that fits all of it."""

from collections.abc import Iterable, Iterator
from typing import Self

from arcloop.document import Document
from arcloop.formats.jsonl import pack, unpack
from arcloop.system.spool import Spool
from arcloop_labelstudio.tasks import LabelsInUse


class Staged:
    """Takes in all of `documents` at once. It can then be gone through any number of times, until it is closed."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.labels, self.n_labelled = LabelsInUse(), 0
        self._spool = Spool()
        for document in documents:
            self.labels.add(document)
            self.n_labelled += document.is_labelled
            self._spool.append(pack(document))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[Document]:
        return map(unpack, self._spool)
