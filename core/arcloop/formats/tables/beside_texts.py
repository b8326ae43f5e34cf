"""Joining the span tables of a folder to the .txt files that they name."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.records.spans import label_of, tags_among, with_spans
from arcloop.formats.sources.files import UNREADABLE
from arcloop.formats.sources.source import Source
from arcloop.formats.tables import columns
from arcloop.formats.tables.sheets import Table, tables_in
from arcloop.formats.tables.spans import layout_of, spans_by_document
from arcloop.problems.tables import TableProblem

TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx")
_Spans = list[dict[str, Any]]


class SpanTables:
    """`places` are the files that are such tables. `standoff` has the folder's files by stem and suffix."""

    def __init__(self, sources: Sequence[Source], standoff: Mapping[str, Mapping[str, Source]]) -> None:
        self.places: set[str] = set()
        self._standoff = standoff
        self._stems: dict[str, list[str]] = defaultdict(list)  # from a text's own name
        self._spans: dict[str, list[tuple[Source, _Spans, set[str]]]] = defaultdict(list)  # by a text's stem
        for stem in (stem for stem, files in standoff.items() if ".txt" in files):
            self._stems[posixpath.basename(stem)].append(stem)
        for source in sources if self._stems else ():
            if source.file.suffix in TABLE_SUFFIXES and self._is_about_texts(source.quiet()):
                self.places.add(source.place)
                with source.skipping():
                    for table in tables_in(source)[0]:
                        self._take(table)

    def _is_about_texts(self, source: Source) -> bool:
        with suppress(FormatError, *UNREADABLE):  # reported when it is read as documents
            for table in tables_in(source)[0]:
                if layout := layout_of(table.samples):
                    return bool(layout.document and not layout.text)
                names = [name.removesuffix(".txt") for name in next(iter(table.samples.values()), [])]
                is_listing = bool(names) and all(name in self._stems for name in names)
                return is_listing and not any(map(columns.is_prose, table.samples.values()))
        return False

    def _take(self, table: Table) -> None:
        source = table.source
        if not (layout := layout_of(table.samples)) or not layout.document:
            source.warn(TableProblem.NO_OFFSETS.at())
            return
        if source.options.texts_only:
            return
        if layout.unread:
            source.warn(TableProblem.UNREAD_COLUMNS.at(columns=layout.unread))
        if layout.attributes:
            source.note(f"the column(s) {', '.join(layout.attributes)} are read as attributes of the mentions.")
        by_name = spans_by_document(table.cells(), layout)
        tags = tags_among({label_of(span) for spans in by_name.values() for span in spans})
        if absent := [name for name in by_name if name not in self._stems]:
            source.warn(TableProblem.TEXTS_ABSENT.at(name=absent[0]))
        for name in by_name.keys() - absent:
            self._spans[self._text_meant(name, by_name[name], source)].append((source, by_name[name], tags))

    def _text_meant(self, name: str, spans: _Spans, table: Source) -> str:
        """Of texts with one name, such as translations: the one that the spans fit, and then the nearest."""

        def distance(stem: str) -> tuple[int, bool, int]:
            n_unfit = len(spans)
            with suppress(FormatError, *UNREADABLE):
                text = self._standoff[stem][".txt"].quiet().text(keep_bom=True)
                n_unfit = len(with_spans(Document(text=text), spans)[1])
            return (
                n_unfit,
                len(self._standoff[stem]) > 1,
                -len(posixpath.commonpath([f"/{stem}", f"/{table.file.stem}"])),
            )

        return min(self._stems[name], key=distance) if len(self._stems[name]) > 1 else self._stems[name][0]

    def applied(self, document: Document) -> Document:
        """A text with the mentions that the tables give it. An .ann file beside it outranks them."""
        if not (given := self._spans.get(document.name)) or document.is_labelled:
            return document
        spans = [span for _, own, _ in given for span in own]
        for source, own, tags in given:
            for problem in with_spans(document, own, tags=tags)[1]:
                source.warn(problem)
        return with_spans(document, spans, tags=set().union(*(tags for _, _, tags in given)))[0]

    def finish(self) -> None:
        """Say how many texts no table names."""
        bare = [stem for stem, files in self._standoff.items() if len(files) == 1 and stem not in self._spans]
        if self._spans and bare:
            source = next(iter(self._spans.values()))[0][0]
            source.note(f"{len(bare)} text(s) are in no table of spans, and are read as unlabelled.")
