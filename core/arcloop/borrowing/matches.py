"""Finding which of the starters' labels mean what a project's do, from how their suggestions overlap its gold."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from arcloop.attributes import single_values
from arcloop.borrowing.loans import Loan
from arcloop.document import CODE, Document, Span
from arcloop.text.labels import LabelKind, LabelName
from arcloop.text.mention_index import MentionIndex

_OTHER_EDGES = 0.5  # what a suggestion counts for that overlaps a gold mention, and has other edges
_LEAST_AGREED = 2  # suggestions; one may be chance
_LEAST_F1 = 0.3
# Suggestions that are counted as wrong beforehand. A label that joins another has little to add, and must show more.
_DOUBT, _DOUBT_OF_LATER = 1, 3
_LEAST_PRECISION = 0.45


class Match(NamedTuple):
    """With these loans, so many of the project's items were suggested. They all have one label and one lender."""

    loans: tuple[Loan, ...]
    n_found: int
    n_gold: int
    n_suggested: int


def _arcs_and_values(document: Document, spans: set[tuple[Span, ...]]) -> Iterator[tuple[Hashable, LabelName]]:
    for arc in document.relations:
        if {arc.source.fragments, arc.target.fragments} <= spans:
            yield (arc.source.fragments, arc.target.fragments), LabelName(LabelKind.ARC, arc.label)
    for mention in document.mentions:
        for name, value in single_values(mention) if mention.fragments in spans else ():
            if name != CODE:
                yield mention.fragments, LabelName(LabelKind.VALUE, value, name)


class _Overlap:
    """One starter's suggestions beside the gold. Arcs and values count only on the spans that both have marked."""

    def __init__(self, pairs: Sequence[tuple[Document, Document]]) -> None:
        self.n_gold: Counter[LabelName] = Counter()
        self.agreed: dict[LabelName, dict[LabelName, float]] = defaultdict(
            lambda: defaultdict(float)
        )  # by source, then own
        self._suggested: list[tuple[frozenset[str], Counter[LabelName]]] = []
        for gold, found in pairs:
            self._add(gold, found)

    def _add(self, gold: Document, found: Document) -> None:
        spans = {mention.fragments for mention in gold.mentions} & {mention.fragments for mention in found.mentions}
        index, right = MentionIndex(gold.mentions), defaultdict(list)
        suggested = Counter(LabelName(LabelKind.MENTION, mention.label) for mention in found.mentions)
        self.n_gold.update(LabelName(LabelKind.MENTION, mention.label) for mention in gold.mentions)
        for mention in found.mentions:
            near = index.overlapping(mention)
            exact = {other.label for other in near if other.fragments == mention.fragments}
            source = LabelName(LabelKind.MENTION, mention.label)
            for label in exact or {other.label for other in near if other.fragments not in spans}:
                self.agreed[source][LabelName(LabelKind.MENTION, label)] += 1 if exact else _OTHER_EDGES
        for place, own in _arcs_and_values(gold, spans):
            right[place].append(own)
            self.n_gold[own] += 1
        for place, source in _arcs_and_values(found, spans):
            suggested[source] += 1
            for own in right[place]:
                self.agreed[source][own] += 1
        self._suggested.append((gold.unchecked, suggested))

    def n_suggested(self, source: LabelName, own: LabelName) -> int:
        """In the documents whose annotators were offered `own`."""
        offered_as = own.attribute or own.name
        return sum(counts[source] for unchecked, counts in self._suggested if offered_as not in unchecked)

    def matches(self, lender: str) -> Iterator[tuple[float, LabelName, Match]]:
        """Each source goes to the label that it agrees with most. A label takes those that are right often enough."""
        by_own = defaultdict(list)
        for source, counts in self.agreed.items():
            own = max(counts, key=counts.__getitem__)
            by_own[own].append((counts[own], self.n_suggested(source, own), str(source)))
        for own, sources in by_own.items():
            loans: list[Loan] = []
            found, suggested = 0.0, 0
            for n_agreed, count, lent in sorted(sources, reverse=True):
                precision = n_agreed / (count + (_DOUBT_OF_LATER if loans else _DOUBT))
                if n_agreed >= _LEAST_AGREED and precision >= _LEAST_PRECISION:
                    loans.append(Loan(str(own), lender, lent))
                    found, suggested = min(found + n_agreed, self.n_gold[own]), suggested + count
            if (f1 := 2 * found / (self.n_gold[own] + suggested)) >= _LEAST_F1:
                yield f1, own, Match(tuple(loans), int(found), self.n_gold[own], suggested)


def find_matches(gold: Sequence[Document], suggested: Mapping[str, Iterable[Document]]) -> list[Match]:
    """For each label, arc and value, the best match, if any is good. `suggested` is by starter. Mentions come first."""
    found = [
        each
        for lender, documents in suggested.items()
        for each in _Overlap(list(zip(gold, documents, strict=True))).matches(lender)
    ]
    best: dict[LabelName, Match] = {}
    for _, own, match in sorted(found, key=lambda each: (each[1].kind is not LabelKind.MENTION, -each[0])):
        lenders = {other.loans[0].lender for other in best.values()}
        if own.kind is LabelKind.MENTION or match.loans[0].lender in lenders:
            best.setdefault(own, match)
    return list(best.values())
