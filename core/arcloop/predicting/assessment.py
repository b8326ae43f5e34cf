"""A prediction with a measure of what an annotator could teach the model about it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from arcloop.document import Document


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """Both measures are sums over the document's decisions: of entropy, and of the members' standard deviation."""

    document: Document
    uncertainty: float = 0.0
    disagreement: float = 0.0


def doubt(probabilities: Iterable[float]) -> float:
    """The entropy of independent yes-or-no decisions, in bits."""
    return -sum(p * math.log2(p) + (1 - p) * math.log2(1 - p) for p in probabilities if 0 < p < 1)
