"""Reading the corpus that a command's argument names."""

from collections.abc import Iterable
from pathlib import Path

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.corpus import Corpus, read_corpus
from arcloop.formats.entry import decode
from arcloop_cli.terminal import note, tracked, warn


def read_config_file(path: Path | None) -> str | None:
    return decode(path.read_bytes(), str(path), []).removeprefix("\ufeff") if path else None


def read_any(path: Path, config_xml: str | None = None) -> Corpus:
    if path.suffix.lower() == ".json" and not path.is_dir():
        from arcloop_labelstudio.export_file import read_tasks

        return read_tasks(path, config_xml)
    return read_corpus(path, tracked("Reading"))


def labelled_documents(paths: Iterable[Path], *, strict: bool = False) -> list[Document]:
    """A text without an .ann file is unlabelled, not empty of mentions, so it is left out."""
    documents = []
    for path in paths:
        corpus = read_any(path)
        labelled = [entry for entry in corpus.entries if entry.ann is not None]
        if not labelled:
            raise FormatError(f"{path} holds no annotations. Each .txt needs an .ann file beside it.")
        if n_unlabelled := len(corpus.entries) - len(labelled):
            note(f"{path}: {n_unlabelled} text(s) without annotations are left out.", "yellow")
        corpus.entries = labelled
        documents += corpus.documents()
        warn(corpus.problems, strict=strict)
    return documents
