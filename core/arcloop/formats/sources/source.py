"""One file as a reader sees it: its bytes and text, unpacked and within the limits, and where to report."""

import codecs
import gzip
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.options import Progress, ReadOptions, Report, no_progress
from arcloop.formats.sources import limits
from arcloop.formats.sources.files import UNREADABLE, File
from arcloop.problems.files import Files, Limits, problem_in
from arcloop.problems.problem import Place, Problem
from arcloop.text.decoding import BOM, UTF8, codec_of, decode, stated_codec

_CHUNK = limits.MB
_HEAD = 20_000  # characters
_MAX_PROBLEMS = 10_000  # that are listed for one file


@dataclass
class Source:
    """Each method reads the file again from its start. A `Refusal` that a reader raises need not name the file."""

    file: File
    options: ReadOptions
    report: Report
    progress: Progress
    _n_problems: int = 0

    @property
    def place(self) -> str:
        """The file's path, for messages."""
        return self.file.place

    def document(self, text: str, name: str = "", metadata: Mapping[str, Any] | None = None) -> Document:
        """A text of this file, unlabelled until it is `annotated`. Without a name, it is called after the file."""
        name = name or self.file.stem
        return Document(name=name, text=text, metadata=metadata or {}, is_labelled=False, is_name_derived=True)

    def numbered(self, number: int) -> str:
        """The name of a document that has only its place in this file."""
        return f"{self.file.stem}-{number:05}"

    def warn(self, problem: Problem, line: int | None = None) -> None:
        """Report something that was not kept."""
        self._n_problems += 1
        if self._n_problems <= _MAX_PROBLEMS:
            self.report.problems.append(problem.within(self.place, line))
        elif self._n_problems == _MAX_PROBLEMS + 1:
            self.report.problems.append(Files.MORE_PROBLEMS.at(self.place))

    def note(self, message: str) -> None:
        """Tell the user something that is no fault of the file."""
        self.report.notes.append(f"{self.place}: {message}")

    @contextmanager
    def skipping(self, line: int | None = None) -> Iterator[None]:
        """Whatever is refused in this block is reported as left out, and the work goes on after it."""
        try:
            yield
        except FormatError as error:
            self.warn(problem_in(error).skipping(), line)
        except UNREADABLE as error:
            self.warn(Files.UNREADABLE.at(reason=getattr(error, "strerror", None) or str(error)).skipping())

    def quiet(self) -> "Source":
        """The file for a look ahead, which reports nothing and shows no progress."""
        return replace(self, report=Report(), progress=no_progress)

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, a megabyte at a time."""
        with self.file.open() as raw:
            stream = gzip.GzipFile(fileobj=raw) if self.file.is_gzipped else raw
            n_bytes = 0
            while chunk := stream.read(_CHUNK):
                n_bytes += len(chunk)
                if self.file.is_gzipped:
                    limits.require_size(n_bytes, limits.MAX_ARCHIVE, min(raw.tell(), self.file.packed_size))
                    if self.file.archive:
                        self.file.archive.count(len(chunk))
                self.progress(raw.tell() / (self.file.size or 1))
                yield chunk

    def whole(self, limit: int = limits.MAX_UNPACKED) -> bytes:
        """All of the unpacked bytes, if they are at most `limit`."""
        limits.require_size(self.file.size, limit)
        chunks, n_bytes = [], 0
        for chunk in self.chunks():
            n_bytes += len(chunk)
            limits.require_size(n_bytes, limit)
            chunks.append(chunk)
        return b"".join(chunks)

    def text(self, limit: int = limits.MAX_UNPACKED, *, keep_bom: bool = False) -> str:
        """All of the text."""
        return decode(self.whole(limit), self.place, self.options.encoding, keep_bom=keep_bom)

    @cached_property
    def _codec(self) -> str:
        """Settled for the whole file before any of it is read, so that no part is read in another."""

        def readable() -> Iterator[bytes]:
            with suppress(*UNREADABLE):  # reported when the reading gets there
                yield from self.quiet().chunks()

        return codec_of(readable, self.options.encoding)

    def pieces(self) -> Iterator[str]:
        """The text, about a megabyte at a time."""
        pieces = codecs.iterdecode(self.chunks(), self._codec)
        first = next(pieces, "").removeprefix(BOM)
        if "\0" in first.partition("\n")[0]:
            raise Files.BINARY.error(Place(line=1))
        yield first
        yield from pieces

    def texts(self) -> Iterator[str]:
        """The text, in blocks that end with a line. A line with a NUL byte is reported, and left blank."""
        line = 1
        for block in self._blocks():
            if "\0" in block:
                lines = block.split("\n")
                for place in (place for place, own in enumerate(lines) if "\0" in own):
                    self.warn(Files.NUL_IN_LINE.at(), line + place)
                    lines[place] = ""
                block = "\n".join(lines)
            line += block.count("\n")
            yield block

    def _blocks(self) -> Iterator[str]:
        pending: list[str] = []
        for piece in self.pieces():
            end = piece.rfind("\n") + 1 or piece.rfind("\r", 0, -1) + 1
            if end:
                yield "".join([*pending, piece[:end]])
                pending = []
            pending.append(piece[end:])
            if len(pending) * _CHUNK > limits.MAX_LINE:
                raise Limits.LONG_PART.error(part="line", limit=limits.MAX_LINE // limits.MB)
        if any(pending):
            yield "".join(pending)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line without its ending, after its number."""
        blocks = (block.removesuffix("\n").removesuffix("\r") for block in self.texts())
        return enumerate((line for block in blocks for line in re.split(r"\r\n?|\n", block)), 1)

    def head(self) -> str:
        """The start of the text, good enough to recognise a format by. It is empty if the file is no text."""
        start = next(self.quiet().chunks(), b"")[: 4 * _HEAD]
        head = start.decode(stated_codec(start, self.options.encoding) or UTF8, "replace").removeprefix(BOM)
        return "" if "\0" in head.partition("\n")[0] else head[:_HEAD]
