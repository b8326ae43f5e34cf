"""A corpus kept on disk between reading it and making its tasks, which need a config that fits all of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from arcloop.document import Document
from arcloop.formats.entry import Entry, Parsed
from arcloop.formats.jsonl import from_record, to_record
from arcloop.formats.spool import Spool
from arcloop_labelstudio.tasks import LabelsInUse


class Staged:
    """Takes in all of `items` at once. It can then be gone through any number of times, until it is closed."""

    def __init__(self, items: Iterable[Parsed]) -> None:
        self.labels, self.n_labelled = LabelsInUse(), 0
        self._spool = Spool()
        try:
            for entry, document, _ in items:
                self.labels.add(document)
                self.n_labelled += entry.ann is not None
                self._spool.append([to_record(document), entry.ann, entry.is_name_derived])
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.__exit__()

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[tuple[Entry, Document]]:
        for record, ann, is_name_derived in self._spool:
            document = from_record(record)
            entry = Entry(name=document.name, text=document.text, ann=ann, metadata=document.metadata)
            yield replace(entry, is_name_derived=is_name_derived), document
