"""A threshold for each label, so that what is shown of it is right more often than wrong."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from arcloop.document import Document
from arcloop.models.calibration import WITHHELD, logistic_fit, logit
from arcloop.models.config import Schema

LEAST_PRECISION = 0.5
_SHARED_SPREAD, _LABEL_SPREAD = 0.5, 1.0  # how far, in log odds, scores may be off for all labels and for one


def _offsets(outcomes: Sequence[tuple[str, float, bool]], labels: Sequence[str]) -> dict[str, float]:
    """For each label, what must be added to its scores' log odds. A label with few outcomes follows the others."""
    inputs = np.array([[1.0, *(label == own for own in labels)] for label, _, _ in outcomes]).reshape(
        -1, len(labels) + 1
    )
    weights = logistic_fit(
        inputs,
        np.array([is_right for _, _, is_right in outcomes], dtype=float),
        prior=np.zeros(len(labels) + 1),
        strength=np.array([_SHARED_SPREAD, *[_LABEL_SPREAD] * len(labels)]) ** -2,
        offsets=np.array([logit(score) for _, score, _ in outcomes]),
    )
    return {label: float(weights[0] + own) for label, own in zip(labels, weights[1:], strict=True)}


def _floor(scores: Sequence[float], offset: float) -> float:
    """The lowest threshold above which these scores' items are right often enough; 0 if all may be shown."""
    if not scores:  # nothing is known of its usual scores, so each item must earn its place alone
        return 1 / (1 + math.exp(offset)) if offset < 0 else 0.0
    ordered = sorted(scores, reverse=True)
    chances = 1 / (1 + np.exp(-np.array([logit(score) + offset for score in ordered])))
    n_shown = int((np.cumsum(chances) / np.arange(1, len(ordered) + 1) >= LEAST_PRECISION).sum())
    if n_shown == len(ordered):
        return 0.0
    above = [score for score in ordered if score > ordered[n_shown]]
    return (above[-1] + ordered[n_shown]) / 2 if above else WITHHELD


def floors_for(
    pairs: Sequence[tuple[Document, Document]], unlabelled: Sequence[Document], schema: Schema, names: Collection[str]
) -> dict[str, float]:
    """These names' `Calibration.floors`, from (gold, predicted) pairs. Other texts' predictions add typical scores."""
    floors: dict[str, float] = {}
    for kind, known in (("mentions", schema.mention_labels), ("relations", schema.relation_labels)):
        labels = [label for label in known if label in names]
        outcomes, scores = [], defaultdict(list)
        for gold, predicted in pairs:
            right = set(getattr(gold, kind))
            checked = (
                item for item in getattr(predicted, kind) if item.label in names and item.label not in gold.unchecked
            )
            outcomes += [(item.label, item.score or 1.0, item in right) for item in checked]
        for document in (*(predicted for _, predicted in pairs), *unlabelled):
            for item in getattr(document, kind):
                scores[item.label].append(item.score or 1.0)
        for label, offset in _offsets(outcomes, labels).items():
            if floor := _floor(scores[label], offset):
                floors[label] = floor
    return floors
