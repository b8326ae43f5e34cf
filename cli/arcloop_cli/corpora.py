"""Reading and writing the corpus that a command's argument names, with progress and warnings."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.corpus import Corpus, read_documents
from arcloop.formats.documents.dublin_core import dublin_core
from arcloop.formats.known import Format
from arcloop.formats.options import Progress, ReadOptions, Report
from arcloop.models.catalogue import find_model, starters
from arcloop.models.manifest import MANIFEST, read_manifest
from arcloop.text.decoding import decode
from arcloop_cli.terminal import note, progress, warn
from arcloop_labelstudio.config.writer import config_of_model
from arcloop_labelstudio.files.export_file import all_formats
from arcloop_labelstudio.gold import reasons_in_words
from arcloop_labelstudio.submission import Unsettled
from arcloop_labelstudio.tasks import config_for


def read_config_file(path: Path | None, reading: ReadOptions | None) -> str | None:
    """The text of a labelling config or an annotation.conf, if one is named."""
    return decode(path.read_bytes(), str(path), reading.encoding if reading else None) if path else None


def documents_at(
    path: Path, report: Report, reading: ReadOptions | None, *, title: str = "Reading", formats: Sequence[Format] = ()
) -> Iterator[Document]:
    """The documents one at a time, under a progress bar. Notes are printed after the last; problems are not."""
    with progress(title) as update:
        yield from read_documents(path, report, reading, formats or all_formats(), update)
    for message in report.notes:
        note(message)
    report.notes.clear()


def _whole_corpus(path: Path, reading: ReadOptions | None = None) -> Corpus:
    """The whole corpus, in memory."""
    corpus = Corpus()
    corpus.documents().extend(documents_at(path, corpus, reading))
    return corpus


def labelled_documents(
    paths: Iterable[Path], reading: ReadOptions | None = None, *, strict: bool = False
) -> list[Document]:
    """A text without an .ann file is unlabelled, not empty of mentions, so it is left out."""
    documents = []
    for path in paths:
        corpus = _whole_corpus(path, reading)
        labelled = corpus.labelled()
        warn(corpus.problems, strict=strict)
        if not labelled:
            hint = "Each .txt needs an .ann file beside it."
            if path.is_file() and path.suffix.lower() != ".txt":
                hint = "Give BRAT, a Label Studio export or JSON Lines with mentions. A list of codes is a terminology."
            raise FormatError(f"{path} holds no annotations. {hint}")
        if n_unlabelled := len(corpus.documents()) - len(labelled):
            note(f"{path}: {n_unlabelled} text(s) without annotations are left out.", "yellow")
        documents += labelled
    return documents


def plain_texts(
    paths: Iterable[Path], reading: ReadOptions | None = None, *, language: str | None = None, strict: bool = False
) -> list[str]:
    """The texts alone, for pretraining. Of Dublin Core records, those fields that are not in another language."""
    formats, texts = (*all_formats(), dublin_core(language)), []
    reading = replace(reading or ReadOptions(), texts_only=True)
    for path in paths:
        report = Report()
        texts += [document.text for document in documents_at(path, report, reading, formats=formats)]
        warn(report.problems, strict=strict)
    return texts


@contextmanager
def writing_progress() -> Iterator[Progress]:
    """A bar that appears when it is first told of progress, which is after the bar of the reading has gone."""
    with ExitStack() as stack:
        bar = functools.cache(lambda: stack.enter_context(progress("Writing")))
        yield lambda done: bar()(done)


def note_included(unsettled: Counter[Unsettled]) -> None:
    """Say what --include-unsettled has let into a corpus."""
    if unsettled:
        note(f"{unsettled.total()} of the documents are not gold yet ({reasons_in_words(unsettled)}).", "yellow")


def note_columns(names: Sequence[str]) -> None:
    """List the user's own columns that travel with the texts, since they may identify patients."""
    if names:
        note(f"Columns carried with the texts: {', '.join(names)}. --drop-column NAME leaves one out.")


def config_named(name: str, reading: ReadOptions | None = None) -> str:
    """The XML for a starter, a model folder, a corpus or an annotation.conf; or an XML file's own."""
    path = Path(name)
    if name in starters() or not path.exists() or (path / MANIFEST).is_file():
        return config_of_model(read_manifest(find_model(name)).labels)
    if path.suffix.lower() == ".xml":
        return read_config_file(path, reading) or ""
    if path.suffix.lower() == ".conf":
        xml = config_for((), [read_config_file(path, reading) or ""])
    else:
        corpus = _whole_corpus(path, reading)
        xml = config_for(corpus.documents(), corpus.annotation_confs)
        warn(corpus.problems)
    if not xml:
        raise FormatError(f"{path} holds no mention label to make a config from.")
    return xml
