"""Reading the documents that a path stands for. One bad document becomes a problem, and never stops the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.brat.folder import METADATA, METADATA_KEY
from arcloop.formats.brat.pairs import read_metadata, read_pair
from arcloop.formats.brat.remainder import is_unreadable
from arcloop.formats.known import FORMATS, Format, format_of
from arcloop.formats.options import Columns, Progress, ReadOptions, Report, no_progress
from arcloop.formats.sources import limits
from arcloop.formats.sources.files import STANDOFF_SUFFIXES, UNREADABLE, File, files_at, files_in_zip
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode
from arcloop.problems.problem import Problem
from arcloop.problems.untyped import untyped

_BRAT_SETTINGS = ("visual.conf", "tools.conf", "kb_shortcuts.conf")
_ABOUT_CORPUS = re.compile(r"(?:readme|licen[cs]e|copying)(?:\.md)?")
_N_QUOTED_PROBLEMS = 10
_ADVICE = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), "Save it as .docx."),
    **dict.fromkeys((".xls", ".ods"), "Save it as .xlsx or .csv."),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz"), "Unpack it first."),
}


@dataclass(kw_only=True)
class Corpus(Report):
    """Documents held in memory, with what reading them had to report."""

    _documents: list[Document] = field(default_factory=list)

    def documents(self) -> list[Document]:
        """All of them, labelled or not."""
        return self._documents

    def labelled(self) -> list[Document]:
        """The documents to learn from. One whose annotations are all unreadable is not one without mentions."""
        return [document for document in self._documents if document.is_labelled and not is_unreadable(document)]


def read_corpus(
    path: Path,
    options: ReadOptions | None = None,
    formats: Sequence[Format] = FORMATS,
    progress: Progress = no_progress,
) -> Corpus:
    """All of `read_documents`, in memory."""
    corpus = Corpus()
    corpus.documents().extend(read_documents(path, corpus, options, formats, progress))
    return corpus


def read_documents(
    path: Path,
    report: Report,
    options: ReadOptions | None = None,
    formats: Sequence[Format] = FORMATS,
    progress: Progress = no_progress,
) -> Iterator[Document]:
    """The documents of a file, a folder or a zip, one at a time. Raises FormatError at the end if there was none."""
    options = options or ReadOptions()
    columns, n_uses = Columns(options.drop_columns), Counter[str]()
    reader = _Reader(options, report, formats, outermost=str(path))
    for entry in reader.entries(files_at(path), progress, depth=0):
        if _is_storable(entry, report.problems):
            report.n_documents += 1
            yield replace(entry, name=_own_name(entry, n_uses), metadata=columns.kept(entry.metadata))
    if not n_uses:
        causes = [*map(str, report.problems[:_N_QUOTED_PROBLEMS]), *report.notes[:_N_QUOTED_PROBLEMS]]
        raise FormatError("\n".join([f"{path} holds no document that can be read.", *(causes or [_expected(formats)])]))
    columns.require_dropped()
    report.columns = columns.carried


def _expected(formats: Sequence[Format]) -> str:
    suffixes = [format_.suffixes[0] for format_ in formats if format_.suffixes]
    return f"Arcloop reads .txt, .ann, {', '.join(suffixes)}, .gz and .zip."


def _own_name(entry: Document, n_uses: Counter[str]) -> str:
    """Rows may share an id; the second is then called ID-2. A name that the user chose is left as it is."""
    name = entry.name
    while entry.is_name_derived and name.casefold() in n_uses:
        n_uses[entry.name.casefold()] += 1
        name = f"{entry.name}-{n_uses[entry.name.casefold()]}"
    n_uses[name.casefold()] += 1
    return name


def _is_storable(entry: Document, problems: list[Problem]) -> bool:
    try:
        (entry.name + entry.text).encode()
    except UnicodeEncodeError:
        cause = "its name or text holds half of a surrogate pair, which UTF-8 cannot store."
        problems.append(untyped(ascii(entry.name), cause, skipped=True))
        return False
    return True


@dataclass(frozen=True)
class _Reader:
    options: ReadOptions
    report: Report
    formats: Sequence[Format]
    outermost: str

    def entries(self, files: list[File], progress: Progress, depth: int) -> Iterator[Document]:
        """Of one folder or zip. A file's share of the progress is its share of the bytes."""
        total, done = sum(file.size for file in files) or 1, 0
        sources = []
        for file in files:
            sources.append(Source(file, self.options, self.report, _part_of(progress, done / total, file.size / total)))
            done += file.size
        standoff: dict[str, dict[str, Source]] = defaultdict(dict)
        for source in sources:
            if source.file.suffix in STANDOFF_SUFFIXES:
                standoff[source.file.stem].setdefault(source.file.suffix, source)
        metadata: dict[str, dict[str, Any]] = {}
        for source in sorted(sources, key=lambda source: source.file.base_name != METADATA):
            try:
                if source.file.base_name == METADATA and METADATA_KEY in source.head()[:50]:
                    metadata |= read_metadata(source)
                elif source.file.suffix in STANDOFF_SUFFIXES:
                    yield from self.of_standoff(source, standoff[source.file.stem], metadata)
                else:
                    yield from self.of_file(source, depth)
            except FormatError as error:
                place, _, cause = str(error).partition(": ")
                self.report.problems.append(untyped(place, cause, skipped=True))
            except UNREADABLE as error:
                source.warn(
                    f"it cannot be read to its end ({getattr(error, 'strerror', None) or error}).", skipped=True
                )

    def of_standoff(
        self, source: Source, same_name: dict[str, Source], metadata: dict[str, dict[str, Any]]
    ) -> Iterator[Document]:
        if (first := same_name[source.file.suffix]) is not source:
            raise FormatError(f"{source.place}: {first.place} has the same name. Rename one.")
        if ".txt" not in same_name:
            raise FormatError(f"{source.place}: there is no .txt file of this name beside it.")
        if source.file.suffix != ".txt":
            return
        if len(same_name) == 1 and (format_ := format_of(source, self.formats)):
            yield from format_.read(source)
        else:
            yield read_pair(source, same_name, metadata.get(source.file.stem, {}))

    def of_file(self, source: Source, depth: int) -> Iterator[Document]:
        file = source.file
        if file.suffix == ".zip":
            if depth == limits.MAX_ARCHIVE_DEPTH:
                raise FormatError(f"{file.place}: archives are nested more than {depth} deep, which is the limit.")
            with files_in_zip(file, "" if file.place == self.outermost else f"{file.stem}/") as files:
                yield from self.entries(files, source.progress, depth + 1)
        elif file.base_name == "annotation.conf":
            self.report.annotation_confs.append(decode(source.whole(), file.place))
        elif file.base_name in _BRAT_SETTINGS or _describes_export(source):
            return
        elif _ABOUT_CORPUS.fullmatch(file.base_name):
            source.note("it is taken to describe the corpus, and is not read.")
        elif format_ := format_of(source, self.formats):
            n_before = self.report.n_documents, len(self.report.problems), len(self.report.notes)
            yield from format_.read(source)
            if n_before == (self.report.n_documents, len(self.report.problems), len(self.report.notes)):
                raise FormatError(f"{file.place}: it is empty.")
        else:
            raise FormatError(
                f"{file.place}: it is of no known format. {_ADVICE.get(file.suffix) or _expected(self.formats)}"
            )


def _part_of(progress: Progress, start: float, share: float) -> Progress:
    return lambda done: progress(start + share * done)


def _describes_export(source: Source) -> bool:
    """Whether this is the manifest or the datasheet that `export` writes."""
    name = source.file.base_name
    if name.endswith("manifest.json"):
        return '"format_version"' in source.head()[:50]
    return name.endswith("datasheet.md") and source.head().startswith("# Datasheet")
