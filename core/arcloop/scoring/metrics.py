"""Precision, recall and F1, and the edits that lead from one document to another."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from arcloop.document import Document, Mention, Relation, reading_order

ALL = "overall"
Item = TypeVar("Item", Mention, Relation)
Pairs = Iterable[tuple[Document, Document]]


@dataclass(frozen=True, slots=True)
class Counts:
    correct: int = 0
    gold: int = 0
    predicted: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.gold + other.gold, self.predicted + other.predicted)

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_json(self) -> dict[str, float]:
        names = ("precision", "recall", "f1", "correct", "gold", "predicted")
        return {name: getattr(self, name) for name in names}


def _strict(gold: Iterable[Item], predicted: Iterable[Item]) -> Counts:
    wanted, found = set(gold), set(predicted)
    return Counts(len(wanted & found), len(wanted), len(found))


def _touch(gold: Item, predicted: Item) -> bool:
    if isinstance(gold, Mention):
        return gold.overlaps(predicted)
    return gold.source.overlaps(predicted.source) and gold.target.overlaps(predicted.target)


def _relaxed(gold: Sequence[Item], predicted: Sequence[Item]) -> Counts:
    """Any overlap matches, one to one: exact matches first, then the rest in reading order."""
    exact = set(gold) & set(predicted)
    free = [item for item in dict.fromkeys(predicted) if item not in exact]
    correct = len(exact)
    for item in dict.fromkeys(gold):
        if item not in exact and (match := next((other for other in free if _touch(item, other)), None)):
            free.remove(match)
            correct += 1
    return Counts(correct, len(set(gold)), len(set(predicted)))


def mention_counts(gold: Document, predicted: Document) -> Counts:
    return _strict(gold.mentions, predicted.mentions)


def relation_counts(gold: Document, predicted: Document) -> Counts:
    return _strict(gold.relations, predicted.relations)


def code_counts(gold: Document, predicted: Document) -> Counts:
    """CANTEMIST's normalisation score: the span and the code must both be right."""
    wanted, found = ({(m, m.code) for m in document.mentions if m.code} for document in (gold, predicted))
    return Counts(len(wanted & found), len(wanted), len(found))


def pooled_counts(gold: Document, predicted: Document) -> Counts:
    """Mentions, relations and (where the gold has any) codes in one count."""
    codes = code_counts(gold, predicted)
    return mention_counts(gold, predicted) + relation_counts(gold, predicted) + (codes if codes.gold else Counts())


def total(count: Callable[[Document, Document], Counts], pairs: Pairs) -> Counts:
    return sum((count(gold, predicted) for gold, predicted in pairs), Counts())


def by_label(pairs: Iterable[tuple[Sequence[Item], Sequence[Item]]], *, relaxed: bool = False) -> dict[str, Counts]:
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        for label in {item.label for item in gold} | {item.label for item in predicted}:
            wanted, found = [i for i in gold if i.label == label], [i for i in predicted if i.label == label]
            counts[label] += _relaxed(wanted, found) if relaxed else _strict(wanted, found)
    return dict(sorted(counts.items()))


def evaluate(pairs: Pairs) -> dict[str, Any]:
    """Micro-averaged scores of (gold, predicted) pairs, as `[kind][strict or relaxed]`."""
    documents = list(pairs)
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
    if documents:
        report["edits_per_document"] = {
            "from_predictions": sum(count_edits(*pair) for pair in documents) / len(documents),
            "from_nothing": sum(count_edits(gold, gold.annotated(())) for gold, _ in documents) / len(documents),
        }
    return report


def count_edits(gold: Document, suggested: Document) -> int:
    """Additions, deletions and changes that turn the suggestion into the gold.

    Resizing or relabelling a mention is one edit and keeps its arcs; deleting one takes its arcs
    along for nothing. Relabelling an arc and typing a code are one edit each.
    """
    wanted = {mention: mention for mention in gold.mentions}
    becomes = {mention: wanted[mention] for mention in suggested.mentions if mention in wanted}
    missing = sorted(set(wanted) - set(becomes), key=reading_order)
    edits = 0
    for mention in dict.fromkeys(suggested.mentions):
        if mention not in becomes:
            edits += 1
            if near := next((other for other in missing if other.overlaps(mention)), None):
                becomes[mention] = near
                missing.remove(near)
    edits += len(missing) + sum(1 for mention in missing if mention.code)
    edits += sum(1 for before, after in becomes.items() if after.code and before.code != after.code)
    drawn = {
        (becomes[arc.source], becomes[arc.target], arc.label)
        for arc in suggested.relations
        if arc.source in becomes and arc.target in becomes
    }
    needed = {(arc.source, arc.target, arc.label) for arc in gold.relations}
    extra, lacking = (Counter(arc[:2] for arc in arcs) for arcs in (drawn - needed, needed - drawn))
    return edits + (extra | lacking).total()


def bootstrap_f1(counts: Sequence[Counts], *, n_samples: int = 1000, seed: int = 0) -> tuple[float, float]:
    """The 95% interval of F1 when documents are drawn with replacement."""
    rng = random.Random(seed)
    scores = sorted(sum(rng.choices(counts, k=len(counts)), Counts()).f1 for _ in range(n_samples))
    return scores[int(0.025 * n_samples)], scores[int(0.975 * n_samples)]
