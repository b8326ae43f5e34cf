"""Where the tasks that are not gold yet are written: beside the corpus, so that nothing which reads it finds them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from arcloop.document import Document
from arcloop.formats.known import Format, writer_for
from arcloop.problems.gold import NotGold
from arcloop.problems.problem import Problem
from arcloop_labelstudio.gold import reasons_in_words
from arcloop_labelstudio.submission import Unsettled


def beside(target: Path, formats: tuple[Format, ...]) -> Path:
    """gold-unsettled for the folder gold, and gold-unsettled.xlsx for gold.xlsx."""
    if writer_for(target, formats):
        return target.with_stem(f"{target.stem}-unsettled")
    named = target.resolve() if target.name in ("", "..") else target
    return named.with_name(f"{named.name}-unsettled")


def set_aside(reasons: Counter[Unsettled], path: Path) -> Problem:
    """The warning that goes with such a folder or file."""
    return NotGold.SET_ASIDE.at(count=reasons.total(), reasons=reasons_in_words(reasons), path=path)


class UnsettledTasks:
    """Takes an export file's unsettled tasks out of the documents that are read from it, unless they are `included`.

    The reader gives each one as an unlabelled document, so that it is named and loses columns as the others do.
    """

    def __init__(self, *, included: bool) -> None:
        self.included = included
        self.reasons: Counter[Unsettled] = Counter()
        self.documents: list[Document] = []  # each is named like disputed/annotator-2/report
        self._next: list[tuple[str, Document]] = []

    def expect(self, versions: list[tuple[str, Document]]) -> None:
        """The reader's word that its next document stands for these, which go in these sub-folders."""
        self._next = versions

    def sifted(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents that are gold, or unlabelled in their own right."""
        for document in documents:
            versions, self._next = self._next, []
            if not versions or versions[0][1].text != document.text:
                yield document
                continue
            self.documents += (
                replace(version, name=f"{folder}/{document.name}", metadata=document.metadata)
                for folder, version in versions
            )
