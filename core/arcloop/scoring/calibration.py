"""Scores that can be read as the chance of being right (Platt scaling)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from arcloop.document import Document
from arcloop.models.config import Config, Thresholds

Outcomes = Sequence[tuple[float, bool]]


def _logit(probability: float) -> float:
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))


class Curve(Config):
    slope: float = 1.0
    shift: float = 0.0

    def calibrated(self, raw: float | None) -> float | None:
        return None if raw is None else 1 / (1 + math.exp(-self.slope * _logit(raw) - self.shift))

    def raw(self, calibrated: float) -> float:
        return 1 / (1 + math.exp((self.shift - _logit(calibrated)) / self.slope))

    def refitted(self, outcomes: Outcomes) -> "Curve":
        """Logistic regression, drawn towards this curve so that a few outcomes cannot bend it far."""
        if len(outcomes) < 30:
            return self
        inputs = np.array([(_logit(score), 1.0) for score, _ in outcomes])
        right = np.array([is_right for _, is_right in outcomes], dtype=float)
        weights, prior = np.zeros(2), np.array([self.slope, self.shift])
        for _ in range(25):
            fit = 1 / (1 + np.exp(-inputs @ weights))
            curvature = (inputs.T * fit * (1 - fit)) @ inputs + 2 * np.eye(2)
            weights -= np.linalg.solve(curvature, inputs.T @ (fit - right) + 2 * (weights - prior))
        return Curve(slope=max(0.05, float(weights[0])), shift=float(weights[1]))


def outcomes(pairs: Iterable[tuple[Document, Document]], kind: str) -> Outcomes:
    """(score, was it right) for each predicted item; `kind` is "mentions" or "relations"."""
    found = []
    for gold, predicted in pairs:
        right = set(getattr(gold, kind))
        found += [(item.score, item in right) for item in getattr(predicted, kind) if item.score is not None]
    return found


def expected_calibration_error(results: Outcomes, n_bins: int = 10) -> float:
    """The mean gap between score and accuracy, over equally wide bins."""
    gaps = [0.0] * n_bins
    for score, is_right in results:
        gaps[min(int(score * n_bins), n_bins - 1)] += score - is_right
    return sum(map(abs, gaps)) / max(1, len(results))


class Calibration(Config):
    mention: Curve = Curve()
    relation: Curve = Curve()

    def refitted(self, pairs: Sequence[tuple[Document, Document]]) -> "Calibration":
        """From (gold, predicted with raw scores) pairs that the model did not train on."""
        return Calibration(
            mention=self.mention.refitted(outcomes(pairs, "mentions")),
            relation=self.relation.refitted(outcomes(pairs, "relations")),
        )

    def applied(self, document: Document, thresholds: Thresholds | None = None) -> Document:
        least = thresholds or Thresholds()
        mentions = {m: replace(m, score=self.mention.calibrated(m.score)) for m in document.mentions}
        relations = [
            replace(
                arc, source=mentions[arc.source], target=mentions[arc.target], score=self.relation.calibrated(arc.score)
            )
            for arc in document.relations
        ]
        return document.annotated(
            (mention for mention in mentions.values() if (mention.score or 1) >= (least.mention or 0)),
            (arc for arc in relations if (arc.score or 1) >= (least.relation or 0)),
        )
