"""What a candidate does to tasks that nobody has annotated yet.

A dozen corrections leave two documents to judge on, but there are always open tasks. They have no gold, yet the serving
model's record on this project says how many of its suggestions there are right, and how much it misses.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arcloop.document import Document, Mention
from arcloop.scoring.metrics import Counts
from arcloop_trainer.retraining.comparison import Item, scored_items
from arcloop_trainer.retraining.habits import Habits

_PRIOR_ITEMS = 10  # a label's record starts as if this many suggestions had fared as the scores said
_USUAL_RECALL = 0.88
_NEW_AND_RIGHT = 0.45  # of what only the candidate suggests, if enough was missed
_HABITUAL_AND_RIGHT = 0.75  # of the changes that follow a habit of the team
_RECOVERABLE = 0.4  # of what the serving model misses, the most that one run finds
_MOSTLY_KEPT = 0.5  # a label of which annotators delete more may change freely
_MIN_TO_COLLAPSE, _COLLAPSED = 12, 0.4


@dataclass(frozen=True, kw_only=True)
class Drift:
    """How a candidate's suggestions differ from the serving model's, on the labels that both know."""

    n_items: int  # the serving model's
    n_dropped: int
    n_added: int
    most_changed: str | None  # the label with the most of those
    expected_change: float  # to F1
    unrest: float  # changes for each mistake that the serving model's own scores expect
    collapsed: dict[str, tuple[int, int]]  # from a label that annotators keep to its count before and after


def _unexplained(old: Document, new: Document, habits: Habits) -> tuple[dict[Item, float], dict[Item, float]]:
    """Both documents' items, less those that differ because the candidate has taken up the team's habits."""
    gone = habits.would_delete(old).difference(new.mentions)
    wanted = habits.would_add(new).union(m for m in new.mentions if any(map(m.overlaps, gone)))
    changed: dict[Mention, Mention | None] = dict.fromkeys(gone | wanted.difference(old.mentions))
    return scored_items(old.with_mentions(changed)), scored_items(new.with_mentions(changed))


def drift_of(
    serving: Sequence[Document],
    candidate: Sequence[Document],
    record: Mapping[str, Counts],
    labels: Collection[str],
    habits: Habits,
) -> Drift:
    """`record` says how the serving model's suggestions have fared against this project's gold."""
    scores: dict[str, list[float]] = defaultdict(list)
    dropped: dict[str, list[float]] = defaultdict(list)
    added: Counter[str] = Counter()
    n_habitual = 0
    for old, new in zip(serving, candidate, strict=True):
        before, after = _unexplained(old, new, habits)
        n_habitual += sum(item[0] in labels for item in scored_items(old).keys() - before.keys())
        n_habitual += sum(item[0] in labels for item in scored_items(new).keys() - after.keys())
        added.update(label for label, _ in after.keys() - before.keys() if label in labels)
        for item, chance in before.items():
            if item[0] in labels:
                scores[item[0]].append(chance)
                if item not in after:
                    dropped[item[0]].append(chance)
    n_changes, n_doubted = 0, 0.0
    net, collapsed = (2 * _HABITUAL_AND_RIGHT - 1) * n_habitual, {}
    for label in sorted({*scores, *added}):
        own, counts = scores[label], record.get(label, Counts())
        claimed = sum(own) / len(own) if own else 0.5
        precision = (counts.correct + _PRIOR_ITEMS * claimed) / (counts.predicted + _PRIOR_ITEMS)
        recall = (counts.correct + _PRIOR_ITEMS * _USUAL_RECALL) / (counts.gold + _PRIOR_ITEMS)
        # Dropping a right item costs one edit and dropping a wrong one saves one; adding is the reverse.
        net -= sum(2 * chance * min(1.0, precision / claimed) - 1 for chance in dropped[label])
        n_missed = max(len(own) * precision, 1.0) * (1 - recall) / recall
        net += 2 * min(_NEW_AND_RIGHT * added[label], _RECOVERABLE * n_missed) - added[label]
        if precision > _MOSTLY_KEPT:
            n_changes += len(dropped[label]) + added[label]
            n_doubted += len(own) - sum(own)
        n_after = len(own) - len(dropped[label]) + added[label]
        if len(own) >= _MIN_TO_COLLAPSE and n_after < _COLLAPSED * precision * len(own) and precision > 0.6:
            collapsed[label] = (len(own), n_after)
    n_items = sum(map(len, scores.values()))
    changes = added + Counter({label: len(chances) for label, chances in dropped.items()})
    return Drift(
        n_items=n_items,
        n_dropped=sum(map(len, dropped.values())),
        n_added=added.total(),
        most_changed=max(sorted(changes), key=changes.__getitem__, default=None),
        expected_change=net / (2 * max(1, n_items)),
        unrest=n_changes / max(1.0, n_doubted),
        collapsed=collapsed,
    )
