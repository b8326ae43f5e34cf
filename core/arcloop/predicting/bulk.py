"""Annotating more documents than memory holds: in batches, of which a stopped run has to repeat only the last.

The batches depend on the input alone, and every result is read back from its saved form. So neither a stop nor the
number of workers changes what is written.
"""

import hashlib
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.jsonl import from_record, to_record
from arcloop.system.workers import at_once

Batch = list[Document]
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 256, 100_000


class Shard(NamedTuple):
    """One of `total` equal parts of a run of documents, counted from 1."""

    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "I/N"."""
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise ArcloopError(f"--shard must be I/N with I from 1 to N, as in 1/8 to 8/8, not {text!r}.")
        return cls(int(match[1]), int(match[2]))

    def of(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Every `total`th document. All are read, so each has the name that it has in a whole run."""
        return islice(documents, self.number - 1, None, self.total)

    def size(self, n_documents: int) -> int:
        """How many of so many documents it has."""
        return len(range(self.number - 1, n_documents, self.total))


def batches(documents: Iterable[Document]) -> Iterator[Batch]:
    """In order, each a few seconds of work."""
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def packed(documents: Sequence[Document]) -> bytes:
    """The documents' annotations as JSON, without a word of their texts, names or columns."""
    records = [to_record(document) for document in documents]
    for record in records:
        for mention in record["mentions"]:
            del mention["text"]
    return json.dumps([{key: own[key] for key in ("mentions", "relations")} for own in records]).encode()


def _unpacked(content: bytes, batch: Batch) -> Batch:
    pairs = zip(batch, json.loads(content), strict=True)
    found = ((document, from_record(record | {"text": document.text})) for document, record in pairs)
    return [replace(d, mentions=own.mentions, relations=own.relations, is_labelled=True) for d, own in found]


@dataclass
class Finished:
    """The `packed` results of finished batches, a file each. Without a `folder`, none is kept.

    A file is named by a hash of the batch and of `method`, which stands for all else that decides the result. So
    after a change to the input or the model, nothing stale is found.
    """

    folder: Path | None
    method: str
    n_reused: int = 0  # documents

    def path_of(self, batch: Batch) -> Path | None:
        """Where the batch's result lies, or is to be kept."""
        given = json.dumps([self.method, [document.text for document in batch]]).encode() + packed(batch)
        return self.folder and self.folder / f"{hashlib.sha256(given).hexdigest()[:32]}.json"

    def earlier(self, path: Path | None, batch: Batch) -> bytes | None:
        """What an earlier run left there, unless it was cut short."""
        with suppress(FileNotFoundError, ValueError):
            if path and json.loads(content := path.read_bytes()):
                self.n_reused += len(batch)
                return content
        return None


def annotated(
    waiting: Iterable[Batch], start: Callable[[Batch], Future[bytes]], finished: Finished, n_ahead: int = 0
) -> Iterator[Document]:
    """The documents in order. `start` is given those batches that are not finished, `n_ahead` before they are due."""
    under_way: deque[tuple[Batch, Future[bytes], Path | None]] = deque()

    def oldest() -> Batch:
        batch, result, path = under_way.popleft()
        content = result.result()
        if path:
            path.touch(mode=0o600)
            path.write_bytes(content)
        return _unpacked(content, batch)

    for batch in waiting:
        path = finished.path_of(batch)
        if content := finished.earlier(path, batch):
            under_way.append((batch, at_once(bytes, content), None))
        else:
            under_way.append((batch, start(batch), path))
        while under_way and (len(under_way) > n_ahead or under_way[0][1].done()):
            yield from oldest()
    while under_way:
        yield from oldest()
