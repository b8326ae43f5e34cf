"""Masking a run of documents: their texts, their names and their columns, with counts of what was done."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from arcloop.document import Document, Mention, Span
from arcloop.formats.options import column_key
from arcloop.masking.checked import Checked
from arcloop.masking.documents import Mask
from arcloop.masking.finding import from_columns, model_finder
from arcloop.masking.options import MaskOptions, Tally
from arcloop.packs.known import identifier_pack, is_in_other_language
from arcloop.problems.masking import Masking
from arcloop.problems.problem import Problem

_PART = re.compile(r"train|dev\d?|valid|test|gold|annotator-\d{1,9}")  # folders that name nobody
_ENOUGH_TO_JUDGE = 50  # documents, after which texts in another language are refused without reading on


class Deidentifier:
    """Give it every document that is to be written, and call `finish` before the output is moved into place."""

    def __init__(self, options: MaskOptions, checked: Checked | None = None, folders: Collection[str] = ()) -> None:
        self.options, self._checked, self._folders = options, checked, folders
        self._pack, self._rules = identifier_pack()
        self.tally = Tally()
        self.problems: list[Problem] = []
        self._numbers: dict[str, int] = {}
        self._columns: dict[str, bool] = {}  # whether each that was seen is kept
        self._n_masked = 0

    @cached_property
    def _find(self) -> Callable[[str], list[Mention]]:
        return lru_cache(maxsize=1)(model_finder(self._rules))  # several annotators' versions follow one another

    @property
    def columns(self) -> list[str]:
        """Those that have been kept so far."""
        return [name for name, is_kept in self._columns.items() if is_kept]

    def each(self, documents: Iterable[Document], first: int = 1, step: int = 1) -> Iterator[Document]:
        """The documents masked, and numbered in their order. Versions of one document get one number."""
        for document in documents:
            yield replace(self.masked(document)[0], name=self._name_for(document.name, first, step))

    def _name_for(self, name: str, first: int, step: int) -> str:
        if self.options.keep_names:
            return name
        *folders, last = name.split("/")
        parts = [folder for folder in folders if _PART.fullmatch(folder) or folder in self._folders]
        own = "/".join([*(folder for folder in folders if folder not in parts), last])
        number = self._numbers.setdefault(own, first + step * len(self._numbers))
        return "/".join([*parts, f"document-{number:06}"])

    def masked(
        self, document: Document, marked: Iterable[Mention] = (), *, is_counted: bool = True
    ) -> tuple[Document, Mask]:
        """The document under the name that it has, and its mask.

        Identifiers among its own mentions are masked too, and so are those `marked` in other versions of it.
        """
        rules, text = self._rules, document.text
        review = self._checked.review_of(text) if self._checked else None
        found, deleted = review or (self._unchecked(document), set[Span]())
        own = [mention for mention in (*marked, *document.mentions) if mention.label in rules.placeholders]
        mask = Mask(rules, text, [*found, *own], deleted)
        masked = mask.applied(document, keeps_notes=self.options.keep_notes)
        self._n_masked += 1
        if is_counted:
            self._count(document, masked, mask, is_checked=review is not None)
        if self._n_masked == _ENOUGH_TO_JUDGE:
            self._require_language()
        return replace(masked, metadata={k: v for k, v in document.metadata.items() if self._keeps(k)}), mask

    def _unchecked(self, document: Document) -> list[Mention]:
        if self._checked and not self.options.by_model:
            raise Masking.NOT_CHECKED.error(document.name, project=self._checked.project)
        if is_in_other_language(document.text, self._pack):
            self.problems.append(Masking.OTHER_LANGUAGE.at(document.name, starter=self._rules.starter))
        return [*self._find(document.text), *from_columns(self._rules, document.text, document.metadata)]

    def _keeps(self, column: str) -> bool:
        if column not in self._columns:
            self._columns[column] = column_key(column) in map(column_key, self.options.keep_columns)
        return self._columns[column]

    def _count(self, before: Document, after: Document, mask: Mask, *, is_checked: bool) -> None:
        tally = self.tally
        tally.documents += 1
        tally.checked_by_people += is_checked
        tally.identifiers.update(mention.label for mention in mask.identifiers)
        tally.mentions += len(before.mentions) - len(after.mentions)
        tally.arcs += len(before.relations) - len(after.relations)
        staying = [mention for mention in before.mentions if mask.replacement.moved(mention.fragments)]
        places = {place for each in mask.identifiers for place in range(each.start, each.end)}
        tally.reworded += sum(any(not places.isdisjoint(range(*span)) for span in m.fragments) for m in staying)
        tally.values += sum(len(m.all_attributes) for m in staying) - sum(len(m.all_attributes) for m in after.mentions)

    def _require_language(self) -> None:
        if 2 * len(self.problems) > self._n_masked:
            raise Masking.MOSTLY_OTHER_LANGUAGE.error(starter=self._rules.starter)

    def finish(self) -> list[Problem]:
        """The warnings. Refuses texts that the model cannot read, and a column to keep that none of them had."""
        self._require_language()
        seen = set(map(column_key, self._columns))
        for name in self.options.keep_columns if self._n_masked else ():
            if column_key(name) not in seen:
                raise Masking.NO_COLUMN_TO_KEEP.error(name=name, columns=list(self._columns) or "none")
        return list(dict.fromkeys(self.problems))
