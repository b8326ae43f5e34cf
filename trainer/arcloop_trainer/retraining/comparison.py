"""Paired evidence about two suggesters: where they differ, which of them is right?

An item is a mention, an arc, a code or an attribute's value. Each comes with the label under which it is counted.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from arcloop.attributes import single_values
from arcloop.document import CODE, Document
from arcloop.scoring import metrics
from arcloop_projects.memory.evidence import Lesson
from arcloop_trainer.retraining.material import restricted

# People keep what they are shown (Berzak et al. 2016). If they miss one wrong suggestion in six, then weighting what
# they left as it was by this much takes away the advantage of the model that made the suggestions.
LEFT_STANDING = 0.7
Item = tuple[str, Hashable]


def scored_items(document: Document) -> dict[Item, float]:
    """The document's items, each with its chance of being right, or 1 if it has no score."""
    items: dict[Item, float] = {(arc.label, arc): arc.score or 1.0 for arc in document.relations}
    for mention in document.mentions:
        items[mention.label, mention] = mention.score or 1.0
        for name, value in single_values(mention):
            items[name, (mention, value)] = (mention.score or 1.0) * mention.attribute_scores.get(name, 0.9)
    return items


def checked_items(document: Document, gold: Document) -> set[Item]:
    """The items that the gold has an opinion on. Gold with mentions but no code was not coded."""
    unchecked = gold.unchecked | ({CODE} if gold.mentions and not any(m.code for m in gold.mentions) else set())
    visible = document.with_mentions({m: None for m in document.mentions if m.label in unchecked})
    return {item for item in scored_items(visible) if item[0] not in unchecked}


def score(gold: Sequence[Document], predicted: Sequence[Document], labels: frozenset[str]) -> dict[str, Any]:
    """Strict F1 on what the project's config offers, and offered when each document was annotated."""
    pairs = [(g, restricted(p, labels - g.unchecked)) for g, p in zip(gold, predicted, strict=True)]
    kinds = {
        "f1": metrics.pooled_counts,
        "mentions": metrics.mention_counts,
        "relations": metrics.relation_counts,
        "codes": metrics.code_counts,
        "attributes": metrics.attribute_counts,
    }
    counts = {name: metrics.total(count, pairs) for name, count in kinds.items()}
    edits = sum(metrics.count_edits(*pair) for pair in pairs) / len(pairs) if pairs else None
    return {name: found.f1 if found.gold else None for name, found in counts.items()} | {"edits": edits}


def counts_by_label(pairs: Iterable[tuple[Document, Document]]) -> dict[str, metrics.Counts]:
    """For each label, how the suggestions fared against the gold, from (gold, suggested) pairs."""
    correct: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for gold, suggested in pairs:
        theirs, ours = checked_items(gold, gold), checked_items(suggested, gold)
        for counter, items in ((correct, theirs & ours), (wanted, theirs), (found, ours)):
            counter.update(label for label, _ in items)
    return {label: metrics.Counts(correct[label], wanted[label], found[label]) for label in sorted(wanted | found)}


@dataclass
class Tally:
    """The candidate's wins and losses against the serving model, on one label or on several."""

    n_wins: int = 0
    n_losses: int = 0
    n_gold: int = 0
    nets: dict[int, float] = field(default_factory=lambda: defaultdict(float))  # by task: wins less losses, weighted

    def __add__(self, other: "Tally") -> "Tally":
        nets = {task: self.nets.get(task, 0) + other.nets.get(task, 0) for task in {*self.nets, *other.nets}}
        return Tally(self.n_wins + other.n_wins, self.n_losses + other.n_losses, self.n_gold + other.n_gold, nets)

    @property
    def n_documents(self) -> int:
        """On how many documents the two differ."""
        return len(self.nets)

    @property
    def change(self) -> float:
        """Roughly what the candidate adds to F1."""
        return sum(self.nets.values()) / (2 * max(1, self.n_gold))

    @property
    def z(self) -> float:
        """The change in standard errors, by a paired sign-flip test. Mistakes cluster, so a document is a unit."""
        spread = math.sqrt(sum(net**2 for net in self.nets.values()))
        return sum(self.nets.values()) / spread if spread else 0.0


def tallies(lessons: Sequence[Lesson], serving: Sequence[Document], candidate: Sequence[Document]) -> dict[str, Tally]:
    """For each label, who is right where the two suggesters differ on these lessons' texts."""
    found: dict[str, Tally] = defaultdict(Tally)
    for lesson, old, new in zip(lessons, serving, candidate, strict=True):
        gold, before, after = (checked_items(document, lesson.gold) for document in (lesson.gold, old, new))
        shown = checked_items(lesson.shown, lesson.gold) if lesson.shown else None
        for label, _ in gold:
            found[label].n_gold += 1
        for item in before ^ after:
            tally, is_win = found[item[0]], (item in after) == (item in gold)
            weight = LEFT_STANDING if shown is not None and (item in shown) == (item in gold) else 1.0
            tally.n_wins += is_win
            tally.n_losses += not is_win
            tally.nets[lesson.task] += weight if is_win else -weight
    return dict(found)
