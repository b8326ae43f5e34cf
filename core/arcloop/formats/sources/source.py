"""One file as a reader sees it: its bytes and text, unpacked and within the limits, and where to report."""

import codecs
import gzip
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.options import Progress, ReadOptions, Report
from arcloop.formats.sources import limits
from arcloop.formats.sources.files import File
from arcloop.formats.sources.text import decode
from arcloop.problems.untyped import untyped

_CHUNK = limits.MB
_MAX_BAD_LINES = 20  # in a block
_HEAD = 20_000  # characters


@dataclass(frozen=True)
class Source:
    """Each method reads the file again from its start, and raises FormatError past a limit."""

    file: File
    options: ReadOptions
    report: Report
    progress: Progress

    @property
    def place(self) -> str:
        """The file's path, for messages."""
        return self.file.place

    def document(self, text: str, name: str = "", metadata: Mapping[str, Any] | None = None) -> Document:
        """A text of this file, unlabelled until it is `annotated`. Without a name, it is called after the file."""
        name = name or self.file.stem
        return Document(name=name, text=text, metadata=metadata or {}, is_labelled=False, is_name_derived=True)

    def warn(self, cause: str, line: int | None = None, *, skipped: bool = False) -> None:
        """Report something that was not kept. `skipped` means a whole document."""
        self.report.problems.append(untyped(f"{self.place}:{line}" if line else self.place, cause, skipped))

    def cause_in(self, error: FormatError) -> str:
        """An error's message, less this file's path and line if it starts with them."""
        return re.sub(rf"\A{re.escape(self.place)}(?::\d+)?: ", "", str(error))

    def note(self, message: str) -> None:
        """Tell the user something that is no fault of the file."""
        self.report.notes.append(f"{self.place}: {message}")

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, a megabyte at a time."""
        with self.file.open() as raw:
            stream = gzip.GzipFile(fileobj=raw) if self.file.is_gzipped else raw
            n_bytes = 0
            while chunk := stream.read(_CHUNK):
                n_bytes += len(chunk)
                if self.file.is_gzipped:
                    limits.require_size(self.place, n_bytes, limits.MAX_ARCHIVE, raw.tell())
                    if self.file.archive:
                        self.file.archive.count(len(chunk))
                self.progress(raw.tell() / (self.file.size or 1))
                yield chunk

    def whole(self, limit: int = limits.MAX_UNPACKED) -> bytes:
        """All of the unpacked bytes, if they are at most `limit`."""
        limits.require_size(self.place, self.file.size, limit)
        chunks, n_bytes = [], 0
        for chunk in self.chunks():
            n_bytes += len(chunk)
            limits.require_size(self.place, n_bytes, limit)
            chunks.append(chunk)
        return b"".join(chunks)

    def blocks(self) -> Iterator[bytes]:
        """The bytes in blocks that end with a line. UTF-16 is one block, since only its start says what it is."""
        pending: list[bytes] = []
        for number, chunk in enumerate(self.chunks()):
            if number == 0 and chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                yield decode(self.whole(), self.place).encode()
                return
            lines, newline, rest = chunk.rpartition(b"\n")
            if newline:
                yield b"".join([*pending, lines, newline])
                pending = []
            pending.append(rest)
            if len(pending) * _CHUNK > limits.MAX_LINE:
                raise FormatError(
                    f"{self.place}: a line has more than {limits.MAX_LINE // limits.MB} MB, which is the limit."
                )
        if any(pending):
            yield b"".join(pending)

    def texts(self) -> Iterator[str]:
        """The text, in blocks that end with a line. A few lines that are no text are reported, and left blank."""
        line = 1
        for block in self.blocks():
            try:
                yield decode(block, self.place, first_line=line)
            except FormatError:
                yield self._readable_lines(block, line)
            line += block.count(b"\n")

    def _readable_lines(self, block: bytes, first_line: int) -> str:
        lines: list[str] = []
        faults: dict[int, str] = {}
        for number, line in enumerate(block.split(b"\n"), first_line):
            try:
                lines.append(decode(line, self.place, first_line=number))
            except FormatError as error:
                if number == 1 or len(faults) == _MAX_BAD_LINES:
                    raise
                lines.append("")
                faults[number] = self.cause_in(error)
        for number, cause in faults.items():
            self.warn(f"the line is left out: {cause}", number)
        return "\n".join(lines)

    def head(self) -> str:
        """The start of the text, from which a format is recognised. It is empty if the file is no text."""
        try:
            return next(replace(self, report=Report()).texts(), "")[:_HEAD]
        except FormatError:
            return ""
