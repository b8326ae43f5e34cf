"""Reading the documents that a path stands for. One bad document becomes a problem, and never stops the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.brat.remainder import is_unreadable
from arcloop.formats.folders import Walk
from arcloop.formats.known import FORMATS, Format, what_is_read
from arcloop.formats.options import ColumnFilter, Progress, ReadOptions, Report, no_progress
from arcloop.formats.records.spans import tags_among
from arcloop.formats.sources.files import files_at
from arcloop.formats.versions import Version, settled
from arcloop.problems.files import Files
from arcloop.system.spool import Names

_N_QUOTED_PROBLEMS = 10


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


def read_corpus(path: Path, options: ReadOptions | None = None, formats: Sequence[Format] = FORMATS) -> Corpus:
    """All of `read_documents`, in memory."""
    corpus = Corpus()
    corpus.documents().extend(read_documents(path, corpus, options, formats))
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
    columns, names, labels = ColumnFilter(options.drop_columns), Names(), set[str]()
    versions = read_versions(path, report, options, formats, progress)
    for document in _each_text_once(versions) if options.texts_only else settled(versions, report):
        report.n_documents += 1
        labels.update(mention.label for mention in document.mentions)
        yield replace(document, name=_own_name(document, names), metadata=columns.kept(document.metadata))
    if (tags := tags_among(labels)) and not options.texts_only:
        report.problems.append(Files.TAGS_AS_LABELS.at(str(path), labels=sorted(tags)))
    columns.require_dropped()
    report.columns = columns.carried


def read_versions(
    path: Path, report: Report, options: ReadOptions, formats: Sequence[Format], progress: Progress
) -> Iterator[Version]:
    """Every annotator's version of every document, as its file names it."""
    files, is_empty = files_at(path), True
    is_alone = len(files) == 1 and next(iter(files)).suffix != ".zip"
    for document, file in Walk(options, report, formats, outermost=str(path)).documents(files, progress):
        try:
            (document.name + document.text).encode()
        except UnicodeEncodeError:
            report.problems.append(Files.HALF_A_PAIR.at(ascii(document.name)).skipping())
        else:
            is_empty = False
            yield Version.of(document, file, is_alone=is_alone)
    if is_empty:
        causes = [*map(str, report.problems[:_N_QUOTED_PROBLEMS]), *report.notes[:_N_QUOTED_PROBLEMS]]
        raise FormatError(
            "\n".join([f"{path} holds no document that can be read.", *(causes or [what_is_read(formats)])])
        )


def _each_text_once(versions: Iterator[Version]) -> Iterator[Document]:
    first: dict[bytes, str] = {}
    for document, annotator, key, may_be_rival in versions:
        if not may_be_rival or first.setdefault(key, annotator) == annotator:
            yield document


def _own_name(document: Document, names: Names) -> str:
    """Rows may share an id; the second is then called ID-2. A name that the user chose is left as it is."""
    if document.is_name_derived:
        return names.unused(document.name)
    names.use(document.name)
    return document.name
