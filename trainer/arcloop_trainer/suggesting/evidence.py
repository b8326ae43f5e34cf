"""What one corrected task says about a phrase."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from arcloop.document import Document, Mention, Span
from arcloop_trainer.suggesting.phrases import MentionIndex, Phrase, PhrasedText


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One place where a phrase stands, and the mention of exactly that span in each view of the task."""

    gold: Mention | None
    shown: Mention | None
    unaided: Mention | None
    within: Phrase | None  # the longer suggested mention that held it, if one did
    neighbours: frozenset[Phrase | None]  # the other gold mentions that it touches


def enclosing_phrase(span: Span, mentions: MentionIndex, text: PhrasedText) -> Phrase | None:
    """The phrase of a longer mention that holds the span; an empty one if that mention is in fragments."""
    for mention in mentions.touching(span):
        if mention.start <= span.start and span.end <= mention.end and mention.fragments != (span,):
            return text.phrase_of(mention) or ()
    return None


@dataclass(frozen=True, kw_only=True, eq=False)
class Correction:
    """Three views of one task: what the annotator left, what they were shown, and that without memory's help."""

    task: int
    revision: int  # the store's, so a later correction has a higher one
    gold: Document
    shown: Document
    unaided: Document

    @cached_property
    def text(self) -> PhrasedText:
        """The task's words."""
        return PhrasedText(self.gold.text)

    @cached_property
    def _indexes(self) -> tuple[MentionIndex, MentionIndex, MentionIndex]:
        return MentionIndex(self.gold), MentionIndex(self.shown), MentionIndex(self.unaided)

    @cached_property
    def corrected_phrases(self) -> frozenset[Phrase]:
        """The phrases that the annotator added, deleted, relabelled or recoded."""
        gold, shown = ({(m, m.code) for m in document.mentions} for document in (self.gold, self.shown))
        phrases = (self.text.phrase_of(mention) for mention, _ in gold ^ shown)
        return frozenset(phrase for phrase in phrases if phrase)

    def sightings(self, phrase: Phrase) -> Iterator[Sighting]:
        """Each place where the phrase stands in this task."""
        gold, shown, unaided = self._indexes
        for span in self.text.spans_of(phrase):
            yield Sighting(
                gold=gold.at(span),
                shown=shown.at(span),
                unaided=unaided.at(span),
                within=enclosing_phrase(span, unaided, self.text),
                neighbours=frozenset(self.text.phrase_of(m) for m in gold.touching(span) if m.fragments != (span,)),
            )
