"""A stage changes what a predictor has found. With the stages before it, that predictor is a predictor again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from arcloop.document import Document
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.predictor import Predictor, ScoredDocument


class Stage(Protocol):
    """`earlier` is all that comes before the stage, which it may ask about mentions of its own."""

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The suggestions, in order, with whatever the stage adds, changes or takes away."""

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The same for mentions that are given, so only their codes and attributes may change."""


@dataclass(frozen=True)
class Staged:
    """A predictor followed by a stage."""

    earlier: Predictor
    stage: Stage

    @property
    def schema(self) -> Schema:
        """The predictor's."""
        return self.earlier.schema

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """How unsure each text is stays as the predictor found it."""
        found = self.earlier.predict(documents, thresholds)
        changed = self.stage.apply([item.document for item in found], self.earlier)
        return [replace(item, document=document) for item, document in zip(found, changed, strict=True)]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """The predictor's, as the stage leaves them."""
        return self.stage.apply_to_attributes(self.earlier.predict_attributes(documents), self.earlier)


def _passes(score: float | None, threshold: float | None) -> bool:
    return score is None or threshold is None or score >= threshold


@dataclass(frozen=True)
class AboveThresholds:
    """The stage that takes away what scores under the user's thresholds."""

    thresholds: Thresholds

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """An arc goes with either of its ends."""
        least = self.thresholds
        if least.mention is None and least.relation is None:
            return list(documents)
        return [
            document.annotated(
                (mention for mention in document.mentions if _passes(mention.score, least.mention)),
                (arc for arc in document.relations if _passes(arc.score, least.relation)),
            )
            for document in documents
        ]

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """Attributes have no threshold."""
        return list(documents)
