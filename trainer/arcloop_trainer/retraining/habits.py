"""A team's habits: kinds of mention that annotators keep deleting or adding, whatever the exact phrase.

If a team leaves "(20 mL)" out of every mention, the serving model's suggestions contradict it in nearly every open
task. Those must not be rehearsed, and a candidate that departs from them has learnt something rather than drifted.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from arcloop.document import Document, Mention
from arcloop.text.words import fold, sentence_starts, split_words

MIN_CHANGES, MIN_TASKS, LEAST_SHARE = 4, 2, 0.7  # of the mentions with an edge, before changing them is a habit


class Edge(NamedTuple):
    """The first or last words of a mention with this label. All numbers count as one word."""

    label: str
    is_end: bool
    words: tuple[str, ...]


def _words(text: str) -> tuple[str, ...]:
    return tuple("0" if form.isdigit() else fold(form) for form in split_words(text).forms)


def _edges(document: Document, mention: Mention) -> set[Edge]:
    words = _words(document.text_of(mention))
    ends = ((False, words[:1]), (False, words[:2]), (True, words[-1:]), (True, words[-2:]))
    return {Edge(mention.label, is_end, own) for is_end, own in ends}


def _mostly_lacking(pairs: Iterable[tuple[Document, Document]], labels: Collection[str]) -> frozenset[Edge]:
    """The edges whose mentions, in the first document of a pair, are mostly not in the second."""
    n_seen: Counter[Edge] = Counter()
    lacking_in: dict[Edge, list[int]] = defaultdict(list)
    for number, (first, second) in enumerate(pairs):
        others, unchecked = set(second.mentions), first.unchecked | second.unchecked
        for mention in first.mentions:
            for edge in _edges(first, mention) if mention.label in labels and mention.label not in unchecked else ():
                n_seen[edge] += 1
                if mention not in others:
                    lacking_in[edge].append(number)
    return frozenset(
        edge
        for edge, tasks in lacking_in.items()
        if len(tasks) >= max(MIN_CHANGES, LEAST_SHARE * n_seen[edge]) and len(set(tasks)) >= MIN_TASKS
    )


@dataclass(frozen=True)
class Habits:
    """Where annotators and the serving model differ again and again."""

    deleted: frozenset[Edge] = frozenset()  # a suggested mention with one of these is nearly always changed
    added: frozenset[Edge] = frozenset()  # a gold mention with one of these had nearly always to be drawn

    @classmethod
    def of(cls, record: Sequence[tuple[Document, Document]], labels: Collection[str]) -> "Habits":
        """From (gold, suggested) pairs, for the labels that the serving model suggests."""
        return cls(_mostly_lacking((pair[::-1] for pair in record), labels), _mostly_lacking(record, labels))

    def would_delete(self, document: Document) -> set[Mention]:
        """The suggestions that this team would not leave as they are."""
        return {m for m in document.mentions if self.deleted and not self.deleted.isdisjoint(_edges(document, m))}

    def would_add(self, document: Document) -> set[Mention]:
        """The mentions of a kind that this team has had to draw."""
        return {m for m in document.mentions if self.added and not self.added.isdisjoint(_edges(document, m))}

    def undisputed_text(self, suggested: Document) -> str:
        """The text without the sentences in which this team would delete a suggestion, or probably add a mention."""
        if not self.deleted and not self.added:
            return suggested.text
        text, words = suggested.text, split_words(suggested.text)
        cuts = [0, *(words.starts[place] for place in sentence_starts(words.forms)[1:]), len(text)]
        wrong = [mention.start for mention in self.would_delete(suggested)]
        wanted = {edge.words for edge in self.added if len(edge.words) == 2}  # one word alone stands everywhere
        return "".join(
            text[start:end]
            for start, end in pairwise(cuts)
            if not any(start <= place < end for place in wrong) and wanted.isdisjoint(pairwise(_words(text[start:end])))
        )
