"""Precision, recall and F1, and the edits that lead from one document to another."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from arcloop.attributes import single_values
from arcloop.document import CODE, Document, Mention, Relation
from arcloop.packs.known import canonical_code
from arcloop.text.mention_index import MentionIndex, paired

ALL = "overall"
ENOUGH_DOCUMENTS = 10  # an F1 on fewer says more of the documents than of the model or the person
Item = TypeVar("Item", Mention, Relation)
Pairs = Iterable[tuple[Document, Document]]


@dataclass(frozen=True, slots=True)
class Counts:
    """How many items are right, in the gold, and predicted. A score with nothing to count is 0."""

    correct: int = 0
    gold: int = 0
    predicted: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.gold + other.gold, self.predicted + other.predicted)

    @property
    def precision(self) -> float:
        """The share of the predicted items that are right."""
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        """The share of the gold items that were found."""
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_json(self) -> dict[str, float]:
        """The three scores and the three counts, by name."""
        names = ("precision", "recall", "f1", "correct", "gold", "predicted")
        return {name: getattr(self, name) for name in names}


def _strict(gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> Counts:
    wanted, found = set(gold), set(predicted)
    return Counts(len(wanted & found), len(wanted), len(found))


def _touch(gold: Item, predicted: Item) -> bool:
    if isinstance(gold, Mention):
        return gold.overlaps(predicted)
    return gold.source.overlaps(predicted.source) and gold.target.overlaps(predicted.target)


def _anchor(item: Mention | Relation) -> Mention:
    return item if isinstance(item, Mention) else item.source


def _relaxed(gold: Sequence[Item], predicted: Sequence[Item]) -> Counts:
    """Any overlap matches, one to one: exact matches first, then the rest in reading order."""
    exact = set(gold) & set(predicted)
    free: dict[Mention, list[Item]] = defaultdict(list)
    for item in dict.fromkeys(predicted):
        if item not in exact:
            free[_anchor(item)].append(item)
    index, correct = MentionIndex(free), len(exact)
    for item in dict.fromkeys(gold):
        near = (other for anchor in index.overlapping(_anchor(item)) for other in free[anchor])
        if item not in exact and (match := next((other for other in near if _touch(item, other)), None)):
            free[_anchor(match)].remove(match)
            correct += 1
    return Counts(correct, len(set(gold)), len(set(predicted)))


def mention_counts(gold: Document, predicted: Document) -> Counts:
    """A mention is right when its label and all of its fragments are."""
    return _strict(gold.mentions, predicted.mentions)


def relation_counts(gold: Document, predicted: Document) -> Counts:
    """An arc is right when its label, its direction and both of its mentions are."""
    return _strict(gold.relations, predicted.relations)


def comparable(name: str, value: str) -> str:
    """An attribute's value as it is compared. Two spellings of one code are the same code."""
    return canonical_code(value) if name == CODE else value


def _values(document: Document) -> set[tuple[Mention, str, str]]:
    return {(m, name, comparable(name, value)) for m in document.mentions for name, value in single_values(m)}


def _value_counts(gold: Document, predicted: Document, is_scored: Callable[[str], bool]) -> Counts:
    wanted, found = ([item for item in _values(document) if is_scored(item[1])] for document in (gold, predicted))
    return _strict(wanted, found)


def code_counts(gold: Document, predicted: Document) -> Counts:
    """The score for normalisation: the span and the code must both be right."""
    return _value_counts(gold, predicted, lambda name: name == CODE)


def attribute_counts(gold: Document, predicted: Document) -> Counts:
    """The mention, the attribute and its value must all be right. Codes and the gold's `unchecked` are left out."""
    return _value_counts(gold, predicted, lambda name: name != CODE and name not in gold.unchecked)


def by_value(pairs: Pairs) -> dict[str, Counts]:
    """`attribute_counts` for each value, under keys such as "Assertion=Negated"."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        wanted, found = _values(gold), _values(predicted)
        for item in wanted | found:
            _, name, value = item
            if name != CODE and name not in gold.unchecked:
                is_wanted, is_found = item in wanted, item in found
                counts[f"{name}={value}"] += Counts(int(is_wanted and is_found), int(is_wanted), int(is_found))
    return dict(sorted(counts.items()))


def pooled_counts(gold: Document, predicted: Document) -> Counts:
    """Mentions, relations, attributes and (where the gold has any) codes in one count."""
    counts = mention_counts(gold, predicted) + relation_counts(gold, predicted) + attribute_counts(gold, predicted)
    codes = code_counts(gold, predicted)
    return counts + codes if codes.gold else counts


def total(count: Callable[[Document, Document], Counts], pairs: Pairs) -> Counts:
    """The sum of a count over (gold, predicted) pairs."""
    return sum((count(gold, predicted) for gold, predicted in pairs), Counts())


def by_label(pairs: Iterable[tuple[Sequence[Item], Sequence[Item]]], *, relaxed: bool = False) -> dict[str, Counts]:
    """Counts for each label, summed over pairs of (gold, predicted) mentions or arcs."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        for label in {item.label for item in gold} | {item.label for item in predicted}:
            wanted, found = [i for i in gold if i.label == label], [i for i in predicted if i.label == label]
            counts[label] += _relaxed(wanted, found) if relaxed else _strict(wanted, found)
    return dict(sorted(counts.items()))


def evaluate(pairs: Pairs) -> dict[str, Any]:
    """Micro-averaged scores of (gold, predicted) pairs, as `[kind][strict or relaxed]`.

    An attribute that no gold document has was not annotated there, so it is neither scored nor counted as an edit.
    """
    documents = list(pairs)
    in_gold = {name for gold, _ in documents for mention in gold.mentions for name in mention.attributes}
    suggested = {name for _, found in documents for mention in found.mentions for name in mention.attributes}
    unannotated = suggested - in_gold
    documents = [(replace(gold, unchecked=gold.unchecked | unannotated), found) for gold, found in documents]
    report: dict[str, Any] = {"documents": len(documents)}
    for kind in ("mentions", "relations"):
        items = [(getattr(gold, kind), getattr(predicted, kind)) for gold, predicted in documents]
        report[kind] = {}
        for mode in ("strict", "relaxed"):
            counts = by_label(items, relaxed=mode == "relaxed")
            report[kind][mode] = {
                ALL: sum(counts.values(), Counts()).as_json(),
                "labels": {label: count.as_json() for label, count in counts.items()},
            }
    report["codes"] = {"strict": {ALL: total(code_counts, documents).as_json(), "labels": {}}}
    report["attributes"] = {
        "strict": {
            ALL: total(attribute_counts, documents).as_json(),
            "labels": {name: count.as_json() for name, count in by_value(documents).items()},
        }
    }
    if documents:
        report["edits_per_document"] = {
            "from_predictions": sum(count_edits(*pair) for pair in documents) / len(documents),
            "from_nothing": sum(count_edits(gold, gold.annotated(())) for gold, _ in documents) / len(documents),
        }
    return report


def _attribute_edits(suggested: dict[str, str], gold: Mention, unchecked: frozenset[str]) -> int:
    """Gold without a code was not coded, so a suggested code costs nothing there."""
    wanted = gold.all_attributes
    names = (wanted.keys() | (suggested.keys() - {CODE})) - unchecked
    return sum(comparable(name, suggested.get(name, "")) != comparable(name, wanted.get(name, "")) for name in names)


def count_edits(gold: Document, suggested: Document) -> int:
    """Additions, deletions and changes that turn the suggestion into the gold.

    Resizing or relabelling a mention is one edit and keeps its arcs; deleting one takes its arcs
    along for nothing. Relabelling an arc, typing a code and setting or clearing an attribute are one edit each.
    """
    wanted = {mention: mention for mention in gold.mentions}
    becomes = {mention: wanted[mention] for mention in suggested.mentions if mention in wanted}
    missing = set(wanted) - set(becomes)
    wrong = set(suggested.mentions) - set(becomes)
    becomes |= paired(wrong, missing)
    missing -= set(becomes.values())
    edits = len(wrong)
    edits += sum(1 + _attribute_edits({}, mention, gold.unchecked) for mention in missing)
    edits += sum(_attribute_edits(before.all_attributes, after, gold.unchecked) for before, after in becomes.items())
    drawn = {
        (becomes[arc.source], becomes[arc.target], arc.label)
        for arc in suggested.relations
        if arc.source in becomes and arc.target in becomes
    }
    needed = {(arc.source, arc.target, arc.label) for arc in gold.relations}
    extra, lacking = (Counter(arc[:2] for arc in arcs) for arcs in (drawn - needed, needed - drawn))
    return edits + (extra | lacking).total()


def bootstrap_f1(counts: Sequence[Counts]) -> tuple[float, float]:
    """The 95% interval of F1 when documents are drawn with replacement."""
    rng, n_samples = random.Random(0), 1000
    scores = sorted(sum(rng.choices(counts, k=len(counts)), Counts()).f1 for _ in range(n_samples))
    return scores[int(0.025 * n_samples)], scores[int(0.975 * n_samples)]
