"""A term list suggests each of its phrases wherever it stands, under the label that the list gives it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from arcloop.codes.terminology import Terminology
from arcloop.document import Document, Mention, Span
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.predictor import Predictor, ScoredDocument
from arcloop.predicting.terms import with_terms
from arcloop.text.labels import Spellings
from arcloop.text.mention_index import MentionIndex
from arcloop.text.phrases import PhrasedText

_SCORE = 0.8  # nominal: how often a list is right depends on the list
_SHORT = 4  # letters. So short a phrase with capitals is an abbreviation, and "AS" is not "as"
_PARAGRAPH = re.compile(r"\n\s*\n|\u2029")


def _stands_alone(text: str, span: Span) -> bool:
    """Words end where digits begin, but "B" is no term in "B12"."""
    edges = (text[max(0, edge - 1) : edge + 1] for edge in span)
    return not any(len(pair) == 2 and pair.isalnum() for pair in edges) and not _PARAGRAPH.search(text, *span)


class TermList:
    """A `Predictor`. With the editor's `labels` it gives only those, as spelt there. A later stage gives codes."""

    def __init__(self, terminology: Terminology, labels: Sequence[str] | None = None) -> None:
        self._index, own = terminology.phrase_index, terminology.listed_labels
        if labels is None:  # the list's own spellings of one label are then one label
            labels = list({label.casefold(): label for label in own}.values())
        spellings = Spellings(labels)
        self._labels = {label: spelt for label in own if (spelt := spellings.get(label))}
        self.schema = Schema(mention_labels=tuple(dict.fromkeys(self._labels.values())))

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """From left to right, the longest phrase that begins after the one before."""
        return [ScoredDocument(document=document.annotated(self._terms(document.text))) for document in documents]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """It has none."""
        return list(documents)

    def _terms(self, text: str) -> Iterator[Mention]:
        phrased, end = PhrasedText(text), 0
        for first, last, entries in sorted(self._index.every(phrased.forms), key=lambda f: (f.first, -f.last)):
            if first < end or not _stands_alone(text, span := phrased.words.span(first, last)):
                continue
            words = text[span.start : span.end]
            for phrase, label in entries:
                is_abbreviation = (
                    len(phrase) <= _SHORT and (phrase.isupper() or len(phrase) <= 2) and not phrase.islower()
                )
                if label in self._labels and (not is_abbreviation or words in (phrase, phrase.upper())):
                    yield Mention(label=self._labels[label], fragments=(span,), score=_SCORE)
                    end = last
                    break


@dataclass(frozen=True)
class MissedTerms:
    """The stage in which the list adds what another predictor has missed of these `labels`, in whole or in part."""

    terms: TermList
    labels: Collection[str]
    thresholds: Thresholds

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """A term gets its attributes as any mention does."""
        if (self.thresholds.mention or 0) > _SCORE:
            return list(documents)
        pairs = zip(documents, self.terms.predict(documents), strict=True)
        return with_terms(documents, [own.annotated(self._missed(own, item.document)) for own, item in pairs], earlier)

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """It has none."""
        return list(documents)

    def _missed(self, document: Document, listed: Document) -> Iterator[Mention]:
        marked = MentionIndex(document.mentions)
        for term in (term for term in listed.mentions if term.label in self.labels):
            if not any(own.start <= term.start and term.end <= own.end for own in marked.overlapping(term)):
                yield term
