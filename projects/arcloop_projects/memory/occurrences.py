"""The places where a phrase stands in a corrected task, and what the annotator did at each."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from arcloop.document import Document, Mention, Span
from arcloop.text.mention_index import MentionIndex
from arcloop.text.phrases import Phrase, PhrasedText
from arcloop_projects.memory.corrections import Correction

MAX_DEPTH = 10  # mentions over one character. Real annotation has four at most, and the cost grows with the square


def is_too_deep(document: Document) -> bool:
    """Whether its mentions pile up so high that memory passes it over."""
    edges = sorted(
        edge for m in document.mentions for span in m.fragments for edge in ((span.start, 1), (span.end, -1))
    )
    return max(accumulate(step for _, step in edges), default=0) > MAX_DEPTH


@dataclass(frozen=True, kw_only=True)
class Place:
    """One place where a phrase stands, as the suggester sees it without its memory."""

    unaided: Mention | None  # the suggested mention of exactly that span
    within: Phrase | None  # the longer suggested mention that holds it; empty if that one is no phrase


def place_of(span: Span, suggested: MentionIndex, text: PhrasedText) -> Place:
    """A span of a text, among the mentions that were suggested there."""
    holders = [m for m in suggested.touching(span) if m.start <= span.start and span.end <= m.end]
    longer = next((mention for mention in holders if mention.fragments != (span,)), None)
    return Place(unaided=suggested.at(span), within=(text.phrase_of(longer) or ()) if longer else None)


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    """A place in a corrected task, with the mention of exactly that span in the gold and in what was shown."""

    place: Place
    gold: Mention | None
    shown: Mention | None
    neighbours: frozenset[Phrase | None]  # the other gold mentions that it touches

    @property
    def is_nested(self) -> bool:
        """Whether it lies in a longer suggested mention that the annotator kept."""
        return self.place.within is not None and (self.place.within or None) in self.neighbours


class CorrectedText:
    """A correction in which phrases can be looked up. If no suggestion is known, it corrects nothing and only votes."""

    def __init__(self, correction: Correction) -> None:
        self.correction = correction
        self.text = PhrasedText(correction.gold.text)
        self.vocabulary = frozenset(self.text.forms)
        gold, unaided = correction.gold, correction.unaided or correction.gold
        self._views = [
            view.annotated(mention for mention in view.mentions if mention.label not in gold.unchecked)
            for view in (gold, correction.shown or unaided, unaided)
        ]
        self.is_usable = not any(map(is_too_deep, self._views))

    @cached_property
    def corrected_phrases(self) -> frozenset[Phrase]:
        """The phrases that the annotator added, deleted, relabelled or recoded."""
        gold, shown = ({(m, m.code) for m in document.mentions} for document in self._views[:2])
        phrases = (self.text.phrase_of(mention) for mention, _ in gold ^ shown)
        return frozenset(phrase for phrase in phrases if phrase and len("".join(phrase)) > 1)

    @cached_property
    def kept_changes(self) -> Counter[str]:
        """By label, the phrases that memory changed here and the annotator kept so, less those that were undone."""
        gold, shown, unaided = (set(document.mentions) for document in self._views)
        outcomes = {(m.label, self.text.phrase_of(m), (m in shown) == (m in gold)) for m in shown ^ unaided}
        kept = Counter(label for label, _, is_kept in outcomes if is_kept)
        kept.subtract(label for label, _, is_kept in outcomes if not is_kept)
        return kept

    @cached_property
    def suggested_labels(self) -> frozenset[str]:
        """Those that were suggested here without memory."""
        unaided = self.correction.unaided
        return frozenset(mention.label for mention in (unaided.mentions if unaided else ()))

    @cached_property
    def _indexes(self) -> list[MentionIndex]:
        return [MentionIndex(document.mentions) for document in self._views]

    def occurrence(self, span: Span) -> Occurrence:
        """What was suggested and marked there."""
        gold, shown, unaided = self._indexes
        return Occurrence(
            place=place_of(span, unaided, self.text),
            gold=gold.at(span),
            shown=shown.at(span),
            neighbours=frozenset(self.text.phrase_of(m) for m in gold.touching(span) if m.fragments != (span,)),
        )
