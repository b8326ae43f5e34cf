"""What a user may say about how files are read and written, and what they are told in return."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from arcloop.document import Document
from arcloop.formats.brat.remainder import n_unshown_lines
from arcloop.problems.output import Output
from arcloop.problems.problem import Problem
from arcloop.problems.tables import ColumnProblem

Progress = Callable[[float], None]  # is told the share of the work that is done


def no_progress(done: float) -> None:
    """A Progress that tells nobody."""


def column_key(name: str) -> str:
    """What two spellings of one column's name share: letter case, accents and spacing do not count."""
    letters = (char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return " ".join("".join(letters).casefold().split())


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each is needed only where a file is ambiguous, or to change a default."""

    text_column: str | None = None
    id_column: str | None = None
    tag_column: int | None = None  # of a CoNLL file, counted from 1
    drop_columns: tuple[str, ...] = ()
    whole: bool = False  # keep a patent's whole text instead of its procedures
    encoding: str | None = None  # of the files that are not UTF-8 and have no byte-order mark
    every_version: bool = False  # a document for each annotator of a task, instead of its gold
    texts_only: bool = False  # any annotations will be replaced, so the files beside the texts are not opened

    def drops(self, column: str) -> bool:
        """Whether the user asked to leave this column out."""
        return any(column_key(column) == column_key(name) for name in self.drop_columns)


@dataclass(kw_only=True)
class Report:
    """What was found beside the documents. Problems fail --strict; notes only inform."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    annotation_confs: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # the user's own, once the last document has been read
    n_documents: int = 0


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """What a writer cannot hold, it adds to `problems`. The labels are those to declare even if none is used."""

    problems: list[Problem]
    mention_labels: Sequence[str] = ()
    relation_labels: Sequence[str] = ()
    progress: Progress = no_progress  # of what is left to do after the last document
    code_name: Callable[[str], str | None] | None = None  # without it, codes have the names that their pack ships
    annotation_confs: Sequence[str] = ()  # complete once the last document has been read

    def report_unshown(self, document: Document, format_name: str, n_held: int = 0) -> None:
        """For a format that has no place for BRAT's events and notes, apart from the `n_held`."""
        if count := n_unshown_lines(document) - n_held:
            self.problems.append(Output.UNSHOWN_LINES.at(document.name, format=format_name, count=count))


class ColumnFilter:
    """The user's own columns that a run of documents carries, less those to be left out."""

    def __init__(self, dropped: Iterable[str] = ()) -> None:
        self._unseen = {column_key(name): name for name in dropped}
        self._dropped = set(self._unseen)
        self._is_kept: dict[str, bool] = {}

    def kept(self, metadata: Mapping[str, Any]) -> dict[str, Any]:
        """One document's columns, less those to be left out."""
        for name in metadata:
            if name not in self._is_kept:
                self._is_kept[name] = column_key(name) not in self._dropped
                self._unseen.pop(column_key(name), None)
        return {name: value for name, value in metadata.items() if self._is_kept[name]}

    @property
    def carried(self) -> list[str]:
        """The names of the columns kept so far, in the order in which they came."""
        return [name for name, is_kept in self._is_kept.items() if is_kept]

    def require_dropped(self) -> None:
        """Refuse a name that matched no column: a typing error would let a patient's number through."""
        if self._unseen:
            name = next(iter(self._unseen.values()))
            raise ColumnProblem.NONE_TO_DROP.error(name=name, columns=list(self._is_kept) or "none")
