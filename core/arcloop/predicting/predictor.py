"""The one interface of all that suggests annotations: a model, several of them label by label, or any other source."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from arcloop.document import Document
from arcloop.models.config import Schema, Thresholds


@dataclass(frozen=True, kw_only=True)
class ScoredDocument:
    """A predicted document, whose mentions and arcs have scores, with how much an annotator could teach about it.

    Both measures are sums over the document's decisions: of entropy, and of the members' standard deviation.
    """

    document: Document
    uncertainty: float = 0.0
    disagreement: float = 0.0


class Predictor(Protocol):
    """From documents to scored documents. Both methods take texts of any length, and answer in their order."""

    @property
    def schema(self) -> Schema:
        """The labels and attributes that it gives."""

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """The same texts with its own annotations; any given ones are ignored.

        It may ignore `thresholds`, which the suggester applies anyway. A model needs them to go below its own.
        """

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """The documents' own mentions, whoever marked them, with the codes and attributes that they lack."""


class Blank:
    """The predictor of a project that has no model yet."""

    schema = Schema()

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """The bare texts."""
        return [ScoredDocument(document=document.annotated(())) for document in documents]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """The documents as they are."""
        return list(documents)


def entropy(probabilities: Iterable[float]) -> float:
    """Of independent yes-or-no decisions, in bits."""
    return -sum(p * math.log2(p) + (1 - p) * math.log2(1 - p) for p in probabilities if 0 < p < 1)
