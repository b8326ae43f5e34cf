"""Paired evidence about two sets of suggestions: where they differ, which of them is right?

An item is a mention, an arc, a code or an attribute's value. Each comes with the label under which it is counted.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from arcloop.attributes import single_values
from arcloop.document import CODE, Document, Mention
from arcloop.scoring import metrics
from arcloop.scoring.metrics import Counts
from arcloop.text.words import sentence_starts, split_words
from arcloop_trainer.retraining.material import restricted


class Item(NamedTuple):
    """`detail` is an arc's target, or the value of a code or an attribute."""

    label: str
    mention: Mention
    detail: Mention | str | None = None


def _items(document: Document, unchecked: Collection[str], judged: Collection[Mention]) -> Iterator[Item]:
    """Codes and attributes count only on the `judged` mentions."""
    for mention in document.mentions:
        yield Item(mention.label, mention)
        for name, value in single_values(mention) if mention in judged else ():
            yield Item(name, mention, metrics.comparable(name, value))
    for arc in document.relations:
        if arc.source.label not in unchecked and arc.target.label not in unchecked:
            yield Item(arc.label, arc.source, arc.target)


@lru_cache(maxsize=512)
def _sentence_offsets(text: str) -> list[int]:
    words = split_words(text)
    return [words.starts[place] for place in sentence_starts(words.forms)]


@dataclass
class Tally:
    """How a challenger's suggestions fared against a holder's, on one label or on several."""

    ours: Counts = field(default_factory=Counts)
    theirs: Counts = field(default_factory=Counts)
    tasks: set[int] = field(default_factory=set)  # those whose annotators were offered the label
    n_mended: int = 0
    n_made: int = 0
    # By task, sentence, and whether the items are in the gold.
    nets: dict[tuple[int, int, bool], int] = field(default_factory=lambda: defaultdict(int))

    @classmethod
    def of_all(cls, tallies: Iterable["Tally"]) -> "Tally":
        """Several labels together."""
        total = cls()
        for each in tallies:
            total.ours, total.theirs = total.ours + each.ours, total.theirs + each.theirs
            total.n_mended, total.n_made = total.n_mended + each.n_mended, total.n_made + each.n_made
            total.tasks |= each.tasks
            for key, net in each.nets.items():
                total.nets[key] += net
        return total

    @property
    def lead(self) -> float:
        """Above 0 if the challenger has the higher F1 or, where the two are level, fewer mistakes."""
        return (self.ours.f1 - self.theirs.f1) or self.n_mended - self.n_made

    @property
    def z(self) -> float:
        """Its gain in F1, in standard errors, by a paired sign-flip test. Mistakes cluster, so a sentence is a unit.

        To F1, a wrong item is worth half of F1, and a right one the rest. So on gold that leaves much out, a model
        gains little by suggesting less.
        """
        wrong = (self.ours.f1 + self.theirs.f1) / 4 or 0.5
        gains: dict[tuple[int, int], float] = defaultdict(float)
        for (task, sentence, is_right), net in self.nets.items():
            gains[task, sentence] += net * (1 - wrong if is_right else wrong)
        spread = math.hypot(*gains.values())
        return sum(gains.values()) / spread if spread else 0.0


def tallies(cases: Iterable[tuple[int, Document, Document, Document]], labels: Collection[str]) -> dict[str, Tally]:
    """For each label, from (task, gold, the challenger's suggestion, the holder's).

    A code or an attribute is judged on the mentions that all three have, so that it is not blamed for its mention.
    """
    found: dict[str, Tally] = {label: Tally() for label in labels}
    for task, gold, challenger, holder in cases:
        is_uncoded = not any(mention.code for mention in gold.mentions)
        checked = set(labels) - gold.unchecked - ({CODE} if is_uncoded else set())
        judged = set(gold.mentions).intersection(challenger.mentions, holder.mentions)
        views: dict[str, list[set[Item]]] = defaultdict(lambda: [set(), set(), set()])
        for side, document in enumerate((gold, challenger, holder)):
            for item in _items(document, gold.unchecked, judged):
                views[item.label][side].add(item)
        for label in checked:
            tally, (right, ours, theirs) = found[label], views[label]
            tally.tasks.add(task)
            tally.ours += Counts(len(right & ours), len(right), len(ours))
            tally.theirs += Counts(len(right & theirs), len(right), len(theirs))
            for item in ours ^ theirs:
                is_mended = (item in ours) == (item in right)
                tally.n_mended, tally.n_made = tally.n_mended + is_mended, tally.n_made + (not is_mended)
                sentence = bisect_right(_sentence_offsets(gold.text), item.mention.start)
                tally.nets[task, sentence, item in right] += 1 if is_mended else -1
    return found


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
