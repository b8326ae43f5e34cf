"""What one corrected task teaches, and what it says about a phrase."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from arcloop.document import Document, Mention, Span
from arcloop.text.mention_index import MentionIndex
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import GoldTask
from arcloop_projects.memory.phrases import Phrase, PhrasedText

MAX_RECONSTRUCTED = 50  # tasks at a time whose unrecorded suggestion is made again
_MAX_SIGHTINGS = 50  # of one phrase in one task, which all share that task's vote


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A reviewed task that may be learnt from."""

    task: int
    revision: int  # the store's, so a later correction has a higher one
    annotator: int
    annotations: list[int]  # the ids of those that made the gold
    gold: Document
    shown: Document | None  # None if the annotator began from a bare text, or we do not know
    unaided: Document | None  # what the suggester gave without its memory, if that was recorded
    is_vouched_for: bool = False  # by the lead, so it is never taken for scrambled


def _without_bad_codes(document: Document, config: LabelConfig) -> Document:
    """A code that is malformed or outside the terminology is reported in the export, and not learnt."""
    bad = [m for m in document.mentions if m.code and config.codebook and config.codebook.fault(m.code)]
    return (
        document.with_mentions({mention: mention.with_attributes(mention.attributes) for mention in bad})
        if bad
        else document
    )


def lesson_of(task: GoldTask, revision: int) -> Lesson | None:
    """None if every annotation of the task is hasty, unfit or doubted."""
    if not (evidence := task.as_evidence()):
        return None
    reading = evidence.used[-1]
    shown = reading.shown if reading.had_suggestion else None
    return Lesson(
        task=task.id,
        revision=revision,
        annotator=reading.annotation.annotator,
        annotations=[used.annotation.id for used in evidence.used],
        gold=_without_bad_codes(evidence.document, reading.config),
        shown=shown,
        unaided=reading.unaided or shown,
        # Ground truth is no voucher: Label Studio's importer marks all that it imports as that.
        is_vouched_for=reading.annotation.doubted is False,
    )


@dataclass(frozen=True, kw_only=True)
class Place:
    """One place where a phrase stands, as the suggester sees it without its memory."""

    unaided: Mention | None  # the suggested mention of exactly that span
    within: Phrase | None  # the longer suggested mention that holds it; empty if that one is in fragments
    around: tuple[str | None, str | None]  # the word before and the word after


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A place in a corrected task, with the mention of exactly that span in the gold and in what was shown."""

    place: Place
    gold: Mention | None
    shown: Mention | None
    neighbours: frozenset[Phrase | None]  # the other gold mentions that it touches

    @property
    def is_nested(self) -> bool:
        """Whether it lies in a longer suggested mention that the annotator kept."""
        return self.place.within is not None and (self.place.within or None) in self.neighbours


def place_of(span: Span, suggested: MentionIndex, text: PhrasedText) -> Place:
    """A span of a text, among the mentions that were suggested there."""
    holders = [m for m in suggested.touching(span) if m.start <= span.start and span.end <= m.end]
    longer = next((mention for mention in holders if mention.fragments != (span,)), None)
    within = (text.phrase_of(longer) or ()) if longer else None
    return Place(unaided=suggested.at(span), within=within, around=text.words_around(span))


@dataclass(frozen=True, kw_only=True, eq=False)
class Correction:
    """Three views of one task: what the annotator left, what they were shown, and that without memory's help."""

    task: int
    revision: int
    gold: Document
    shown: Document
    unaided: Document
    is_witnessed: bool = True  # False if no suggestion is known, and the gold stands in for both

    @cached_property
    def text(self) -> PhrasedText:
        """The task's words."""
        return PhrasedText(self.gold.text)

    @cached_property
    def _indexes(self) -> tuple[MentionIndex, MentionIndex, MentionIndex]:
        return MentionIndex(self.gold.mentions), MentionIndex(self.shown.mentions), MentionIndex(self.unaided.mentions)

    @cached_property
    def corrected_phrases(self) -> frozenset[Phrase]:
        """The phrases that the annotator added, deleted, relabelled or recoded."""
        gold, shown = ({(m, m.code) for m in document.mentions} for document in (self.gold, self.shown))
        phrases = (self.text.phrase_of(mention) for mention, _ in gold ^ shown)
        return frozenset(phrase for phrase in phrases if phrase and len("".join(phrase)) > 1)

    def sightings(self, phrase: Phrase) -> Iterator[Sighting]:
        """Each place where the phrase stands in this task, or an even sample of them if they are very many."""
        gold, shown, unaided = self._indexes
        spans = list(self.text.spans_of(phrase))
        for span in spans[:: 1 + len(spans) // _MAX_SIGHTINGS]:
            yield Sighting(
                gold=gold.at(span),
                shown=shown.at(span),
                place=place_of(span, unaided, self.text),
                neighbours=frozenset(self.text.phrase_of(m) for m in gold.touching(span) if m.fragments != (span,)),
            )


def corrections_from(
    lessons: Sequence[Lesson], annotate: Callable[[Sequence[Document]], list[Document]]
) -> list[Correction]:
    """Each lesson as a correction of a suggestion.

    A task that was annotated bare corrects what would have been suggested. `annotate` makes that again for the latest
    that lack a record of it; the rest correct nothing, and only vote.
    """
    lacking = sorted((found for found in lessons if not found.unaided), key=lambda found: -found.revision)
    lacking = lacking[:MAX_RECONSTRUCTED]
    made = dict(zip((found.task for found in lacking), annotate([found.gold for found in lacking]), strict=True))
    corrections = []
    for lesson in lessons:
        unaided = lesson.unaided or made.get(lesson.task, lesson.gold)
        checked = unaided.with_mentions({m: None for m in unaided.mentions if m.label in lesson.gold.unchecked})
        shown = lesson.shown or checked
        corrections.append(
            Correction(
                task=lesson.task,
                revision=lesson.revision,
                gold=lesson.gold,
                shown=shown,
                unaided=checked,
                is_witnessed=unaided is not lesson.gold,
            )
        )
    return corrections
