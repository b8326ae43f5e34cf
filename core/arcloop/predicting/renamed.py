"""A predictor that lends its labels under other names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Generic, TypeVar

from arcloop.document import Document, Mention
from arcloop.models.config import Thresholds
from arcloop.models.renaming import Renaming
from arcloop.packs.assertions import Chances, Classifier
from arcloop.predicting.assertions import assertion_stages, classifier_of
from arcloop.predicting.identifiers import identifier_stages
from arcloop.predicting.predictor import Predictor, ScoredDocument
from arcloop.predicting.stages import Stage, Staged

Lender = TypeVar("Lender", bound=Predictor)


@dataclass(frozen=True, eq=False)
class _LentClassifier:
    classifier: Classifier
    former: Mapping[str, str]  # the lender's name for each label

    def classify(self, text: str, mentions: Sequence[Mention]) -> list[Chances]:
        return self.classifier.classify(text, [replace(m, label=self.former.get(m.label, m.label)) for m in mentions])


class Renamed(Generic[Lender]):
    """The lender reads each text with all of its labels, so those that it lends are as good as they ever were."""

    def __init__(self, lender: Lender, renaming: Renaming) -> None:
        self.lender, self.renaming, self.schema = lender, renaming, renaming.schema_for(lender.schema)
        self._former = {new: own for own, new in reversed(renaming.mentions.items())}
        self._classifiers: dict[Classifier, Classifier] = {}
        # These stages go by the lender's names: under a borrower's, nothing may show that a value means "negated".
        stages: list[Stage] = [*identifier_stages(lender), *assertion_stages(lender, None, lender.schema.domains)]
        first: Predictor = lender
        self._staged = reduce(Staged, stages, first)

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """A text is as unsure as the lender finds it."""
        found = self._staged.predict(documents, thresholds)
        return [replace(item, document=self.renaming.document(item.document)) for item in found]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """Only mentions with a lent label get any."""
        asked = [document.annotated(self.for_lender(document).values()) for document in documents]
        return [
            document.with_mentions(self._completed(document, guessed))
            for document, guessed in zip(documents, self._staged.predict_attributes(asked), strict=True)
        ]

    def classifier_for(self, name: str) -> Classifier | None:
        """The lender's own classifier of assertions, if it has one."""
        own = classifier_of(self.lender, name)
        return own and self._classifiers.setdefault(own, _LentClassifier(own, self._former))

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
