"""Going through a folder or a zip: which files belong together, which hold no documents, and who reads the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from arcloop.document import Document
from arcloop.formats.brat.folder import METADATA, METADATA_KEY
from arcloop.formats.brat.pairs import read_metadata, read_pair
from arcloop.formats.known import Format, JointReader, format_of, what_is_read
from arcloop.formats.options import Progress, ReadOptions, Report
from arcloop.formats.sources import limits
from arcloop.formats.sources.files import STANDOFF_SUFFIXES, File, Listing, files_in_zip
from arcloop.formats.sources.source import Source
from arcloop.formats.tables.beside_texts import TABLE_SUFFIXES, SpanTables
from arcloop.problems.brat import Brat
from arcloop.problems.files import Files, Limits

_BRAT_SETTINGS = ("visual.conf", "tools.conf", "kb_shortcuts.conf")
_ABOUT_CORPUS = re.compile(r"(?:readme|licen[cs]e|copying)(?:\.md)?")
_NOT_A_DOCUMENT = "it is taken to describe the corpus, and is not read."
_ADVICE = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), "Save it as .docx."),
    **dict.fromkeys((".xls", ".ods"), "Save it as .xlsx or .csv."),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz"), "Unpack it first."),
}


class _Folder:
    """What a folder's files say of one another. A text that no other file bears on takes no memory here."""

    def __init__(self, files: Listing, sources: Callable[[], Iterator[Source]]) -> None:
        self.standoff: dict[str, dict[str, Source]] = defaultdict(dict)
        self.metadata: dict[str, dict[str, Any]] = {}
        self.gathered: dict[JointReader, list[Source]] = defaultdict(list)
        self.is_brat = has_tables = False
        n_files = Counter[str]()
        for file in files:
            self.is_brat |= file.base_name == "annotation.conf"
            has_tables |= file.suffix in TABLE_SUFFIXES
            n_files[file.stem] += 1
        self._sources, self._is_read = sources, set[int]()
        self._held = {
            number: source
            for number, source in enumerate(sources())
            if has_tables or source.file.base_name == METADATA or n_files[source.file.stem] > 1
        }
        for number, source in self._held.items():
            if source.file.suffix in STANDOFF_SUFFIXES:
                self.standoff[source.file.stem].setdefault(source.file.suffix, source)
            elif source.file.base_name == METADATA:
                self._is_read.add(number)  # also if it cannot be read, which is reported here
                with source.skipping():
                    if METADATA_KEY in source.head()[:50]:
                        self.metadata |= read_metadata(source)
                    else:
                        self._is_read.remove(number)
        self.span_tables = SpanTables(list(self._held.values()), self.standoff)

    def unread(self) -> Iterator[Source]:
        """The files that hold documents, or should."""
        for number, source in enumerate(self._sources()):
            if number not in self._is_read and source.place not in self.span_tables.places:
                yield self._held.get(number, source)


@dataclass(frozen=True)
class Walk:
    """`outermost` is the path that the user gave."""

    options: ReadOptions
    report: Report
    formats: Sequence[Format]
    outermost: str

    def documents(self, files: Listing, progress: Progress, depth: int = 0) -> Iterator[tuple[Document, File]]:
        """Of one folder or zip, each with its file. A file's share of the progress is its share of the bytes."""

        def sources() -> Iterator[Source]:
            total, done = files.size or 1, 0
            for file in files:
                yield Source(file, self.options, self.report, _part_of(progress, done / total, file.size / total))
                done += file.size

        folder = _Folder(files, sources)
        for source in folder.unread():
            with source.skipping():
                if source.file.suffix == ".zip":
                    yield from self._of_zip(source, depth)
                else:
                    read = self._of_standoff if source.file.suffix in STANDOFF_SUFFIXES else self._of_file
                    yield from ((document, source.file) for document in read(source, folder))
        for read_together, gathered in folder.gathered.items():
            with gathered[0].skipping():
                yield from ((document, gathered[0].file) for document in read_together(gathered))
        folder.span_tables.finish()

    def _of_zip(self, source: Source, depth: int) -> Iterator[tuple[Document, File]]:
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise Limits.DEPTH.error(things="archives", limit=depth)
        with files_in_zip(source.file, "" if source.place == self.outermost else f"{source.file.stem}/") as files:
            yield from self.documents(files, source.progress, depth + 1)

    def _of_standoff(self, source: Source, folder: _Folder) -> Iterator[Document]:
        same_name = folder.standoff.get(source.file.stem) or {source.file.suffix: source}
        if (first := same_name[source.file.suffix]) is not source:
            raise Brat.SAME_NAME.error(other=first.place)
        if ".txt" not in same_name:
            raise Brat.NO_TEXT.error()
        if source.file.suffix != ".txt":
            return
        if len(same_name) == 1 and folder.span_tables.places and _ABOUT_CORPUS.fullmatch(source.file.base_name[:-4]):
            source.note(_NOT_A_DOCUMENT)
        elif len(same_name) == 1 and not folder.is_brat and (format_ := format_of(source, self.formats)):
            yield from _read(format_, source, folder)
        else:
            yield folder.span_tables.applied(read_pair(source, same_name, folder.metadata.get(source.file.stem, {})))

    def _of_file(self, source: Source, folder: _Folder) -> Iterator[Document]:
        file = source.file
        if file.base_name == "annotation.conf":
            self.report.annotation_confs.append(source.text())
        elif file.base_name in _BRAT_SETTINGS or _describes_export(source):
            return
        elif _ABOUT_CORPUS.fullmatch(file.base_name):
            source.note(_NOT_A_DOCUMENT)
        elif format_ := format_of(source, self.formats):
            yield from _read(format_, source, folder)
        else:
            raise Files.UNKNOWN_FORMAT.error(advice=_ADVICE.get(file.suffix) or what_is_read(self.formats))


def _read(format_: Format, source: Source, folder: _Folder) -> Iterator[Document]:
    if format_.read_together:
        folder.gathered[format_.read_together].append(source)
        return
    n_reported, is_empty = len(source.report.problems) + len(source.report.notes), True
    for document in format_.read(source) if format_.read else ():
        is_empty = False
        yield document
    if is_empty and n_reported == len(source.report.problems) + len(source.report.notes):
        raise Files.EMPTY.error()


def _part_of(progress: Progress, start: float, share: float) -> Progress:
    return lambda done: progress(start + share * done)


def _describes_export(source: Source) -> bool:
    """Whether this is the manifest or the datasheet that `export` writes."""
    name = source.file.base_name
    if name.endswith("manifest.json"):
        return '"format_version"' in source.head()[:50]
    return name.endswith("datasheet.md") and source.head().startswith("# Datasheet")
