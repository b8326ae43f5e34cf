"""A predictor that lends its labels under other names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from arcloop.document import Document, Mention
from arcloop.models.config import Schema, Thresholds
from arcloop.models.renaming import Renaming
from arcloop.predicting.predictor import Predictor, ScoredDocument

Lender = TypeVar("Lender", bound=Predictor)


class Renamed(Generic[Lender]):
    """The lender reads each text with all of its labels, so those that it lends are as good as they ever were."""

    def __init__(self, lender: Lender, renaming: Renaming) -> None:
        self.lender, self.renaming, self._schema = lender, renaming, renaming.schema_for(lender.schema)
        self._former = {new: own for own, new in reversed(renaming.mentions.items())}

    @property
    def schema(self) -> Schema:
        """What it lends."""
        return self._schema

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """A text is as unsure as the lender finds it."""
        found = self.lender.predict(documents, thresholds)
        return [replace(item, document=self.renaming.document(item.document)) for item in found]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """Only mentions with a lent label get any."""
        asked = [document.annotated(self.for_lender(document).values()) for document in documents]
        return [
            document.with_mentions(self._completed(document, guessed))
            for document, guessed in zip(documents, self.lender.predict_attributes(asked), strict=True)
        ]

    def for_lender(self, document: Document) -> dict[Mention, Mention]:
        """Each mention that has a lent label, under the first of the lender's names for it, and without attributes."""
        lent = (mention for mention in document.mentions if mention.label in self._former)
        return {m: Mention(label=self._former[m.label], fragments=m.fragments, code=m.code) for m in lent}

    def _completed(self, document: Document, guessed: Document) -> dict[Mention, Mention]:
        given, completed = {mention: mention for mention in document.mentions}, {}
        for guess in self.renaming.document(guessed).mentions:
            own = given[guess].all_attributes
            scores = {name: score for name, score in guess.attribute_scores.items() if name not in own}
            completed[guess] = given[guess].with_attributes(guess.all_attributes | own, scores)
        return completed
