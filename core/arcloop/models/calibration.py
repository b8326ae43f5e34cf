"""Scores that can be read as the chance of being right (Platt scaling)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from arcloop.document import Document, Relation
from arcloop.models.config import Config, Thresholds

Outcomes = Sequence[tuple[float, bool]]
WITHHELD = 2.0  # a floor that no score reaches
_PRIOR_STRENGTH = np.array([20.0, 2.0])  # of the slope, which a few documents give poorly, and of the shift


def logit(probability: float) -> float:
    """The log odds, kept finite."""
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))


def logistic_fit(
    inputs: np.ndarray, right: np.ndarray, *, prior: np.ndarray, strength: np.ndarray, offsets: np.ndarray | float = 0.0
) -> np.ndarray:
    """The weights of a logistic regression, each drawn towards its prior with its strength, by Newton's method."""
    weights = np.zeros(len(prior))
    for _ in range(40):
        fit = 1 / (1 + np.exp(-inputs @ weights - offsets))
        curvature = (inputs.T * fit * (1 - fit)) @ inputs + np.diag(strength)
        step = np.linalg.solve(curvature, inputs.T @ (fit - right) + strength * (weights - prior))
        weights -= step / max(1.0, np.abs(step).max())  # a long step could overshoot for good
    return weights


class Curve(Config):
    """A straight line in log odds."""

    slope: float = 1.0
    shift: float = 0.0

    def calibrated(self, raw: float | None) -> float | None:
        """The score for a raw probability."""
        return None if raw is None else 1 / (1 + math.exp(-self.slope * logit(raw) - self.shift))

    def raw(self, calibrated: float) -> float:
        """The raw probability that gives this score."""
        return 1 / (1 + math.exp((self.shift - logit(calibrated)) / self.slope))

    def refitted(self, outcomes: Outcomes) -> "Curve":
        """Logistic regression, drawn towards this curve so that a few outcomes cannot bend it far."""
        if len(outcomes) < 30:
            return self
        inputs = np.array([(logit(score), 1.0) for score, _ in outcomes])
        right = np.array([is_right for _, is_right in outcomes], dtype=float)
        weights = logistic_fit(inputs, right, prior=np.array([self.slope, self.shift]), strength=_PRIOR_STRENGTH)
        return Curve(slope=max(0.05, float(weights[0])), shift=float(weights[1]))


def outcomes(pairs: Iterable[tuple[Document, Document]], kind: str) -> Outcomes:
    """(score, was it right) for each predicted item; `kind` is "mentions" or "relations"."""
    found = []
    for gold, predicted in pairs:
        right = set(getattr(gold, kind))
        checked = (item for item in getattr(predicted, kind) if item.label not in gold.unchecked)
        found += [(item.score, item in right) for item in checked if item.score is not None]
    return found


def expected_calibration_error(results: Outcomes, n_bins: int = 10) -> float:
    """The mean gap between score and accuracy, over equally wide bins."""
    gaps = [0.0] * n_bins
    for score, is_right in results:
        gaps[min(int(score * n_bins), n_bins - 1)] += score - is_right
    return sum(map(abs, gaps)) / max(1, len(results))


class Calibration(Config):
    """From a model's raw probabilities to its scores, and the least score at which each label is shown."""

    mention: Curve = Curve()
    relation: Curve = Curve()
    floors: dict[str, float] = Field(default_factory=dict)  # by label; WITHHELD hides it altogether
    # The two curves before any of a project's documents bent them. Each run starts again from these, or it would count
    # the same held-out documents once more.
    origin: tuple[Curve, Curve] | None = None

    @property
    def withheld(self) -> list[str]:
        """The labels that are not shown at all."""
        return sorted(label for label, floor in self.floors.items() if floor >= WITHHELD)

    def anchored(self) -> "Calibration":
        """This calibration as the `origin` of later ones, unless it has one already."""
        return self.model_copy(update={"origin": self.origin or (self.mention, self.relation)})

    def refitted(self, pairs: Sequence[tuple[Document, Document]]) -> "Calibration":
        """From (gold, predicted with raw scores) pairs that the model did not train on. It has no floors yet."""
        mention, relation = self.origin or (self.mention, self.relation)
        return Calibration(
            mention=mention.refitted(outcomes(pairs, "mentions")),
            relation=relation.refitted(outcomes(pairs, "relations")),
            origin=self.origin,
        )

    def applied(self, document: Document, thresholds: Thresholds | None = None) -> Document:
        """The document with calibrated scores, less what is under the user's thresholds, or else the floors."""
        least = thresholds or Thresholds()
        mentions = {m: replace(m, score=self.mention.calibrated(m.score)) for m in document.mentions}
        relations = [
            Relation(
                label=arc.label,
                source=mentions[arc.source],
                target=mentions[arc.target],
                score=self.relation.calibrated(arc.score),
            )
            for arc in document.relations
        ]
        return document.annotated(
            (m for m in mentions.values() if (m.score or 1) >= (least.mention or self.floors.get(m.label, 0))),
            (arc for arc in relations if (arc.score or 1) >= (least.relation or self.floors.get(arc.label, 0))),
        )


# For a model that starts from nothing on a few documents: it is far surer than it is right, above all of arcs.
UNPROVEN = Calibration(origin=(Curve(slope=0.6, shift=-0.2), Curve(slope=0.8, shift=-0.8)))
