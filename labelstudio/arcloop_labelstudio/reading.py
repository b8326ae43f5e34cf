"""One annotation as a document, beside what its annotator was shown, and whether anything may be learnt from it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED, split_value
from arcloop.document import Document, Relation
from arcloop.text.words import count_words
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_labelstudio.results.guesses import names_of, with_names, without_names
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.shown import exact_digest, is_all_predicted, unpack

# Nobody checks a text faster than this. Careful reading is about four words a second.
OPENING_SECONDS, WORDS_PER_SECOND = 1.0, 10.0


class Distrust(StrEnum):
    """Why an annotation is kept out of training, memory and the gate. It is exported all the same."""

    HASTY = "hasty"  # submitted unchanged, faster than it can be read
    UNFIT = "unfit"  # its spans do not fit the task's text
    DOUBTED = "doubted"  # one of a batch that follows no pattern


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One annotator's latest word on a task."""

    annotation: AnnotationRecord
    document: Document
    faults: list[str]
    config: LabelConfig
    guessed: frozenset[Relation] = frozenset()  # the document's arcs that a model named

    def without_guesses(self) -> "Reading":
        """The reading as evidence. The arcs were drawn, so it says nothing about arcs with the guessed names."""
        if not (names := {arc.label for arc in self.guessed}):
            return self
        arcs = tuple(arc for arc in self.document.relations if arc.label not in names)
        document = replace(self.document, relations=arcs, unchecked=self.document.unchecked | names)
        return replace(self, document=document, guessed=frozenset())

    @cached_property
    def shown(self) -> Document | None:
        """What the annotator began from, which may be a bare text. None if that is not known, as for imported gold."""
        annotation = self.annotation
        if (result := (annotation.suggestion or {}).get("result")) is not None:
            return read_result(result, self.document.text, self.config)[0]
        return self.document.annotated(()) if annotation.prediction is None and annotation.seconds is not None else None

    @cached_property
    def unaided(self) -> Document | None:
        """What the suggester gave for the task without its memory, if we sent it a suggestion."""
        suggestion = self.annotation.suggestion or {}
        if "unaided" in suggestion and suggestion["digest"] == exact_digest(self.document.text):
            return unpack(suggestion["unaided"], self.document.text)
        return None

    @property
    def is_blind(self) -> bool:
        """Whether the task was one of those shown without suggestions."""
        return bool((self.annotation.suggestion or {}).get("blind"))

    @property
    def had_suggestion(self) -> bool:
        """Whether the annotator began from a suggestion that we have a copy of, even one that found nothing."""
        suggestion = self.annotation.suggestion or {}
        return not self.is_blind and bool(suggestion.get("result") or suggestion.get("model_version"))

    @property
    def is_imported(self) -> bool:
        """Whether it was made outside the editor."""
        return self.annotation.seconds is None and self.annotation.prediction is None and not self.annotation.suggestion

    @property
    def is_hasty(self) -> bool:
        """Whether it was submitted unchanged, faster than the text can be read. Ground truth never is."""
        seconds, text = self.annotation.seconds, self.document.text
        if seconds is None or self.annotation.ground_truth or self.annotation.guesses:
            return False
        if seconds >= OPENING_SECONDS + len(text.split()) / WORDS_PER_SECOND or not count_words(text):
            return False
        if self.shown is None:
            return is_all_predicted(self.annotation.result)
        return _content(self.shown) == _content(self.document)

    @cached_property
    def distrust(self) -> Distrust | None:
        """None if it is evidence."""
        if is_unfit(self.faults) or (self.faults and not self.document.mentions):
            return Distrust.UNFIT
        if self.is_hasty:
            return Distrust.HASTY
        return Distrust.DOUBTED if self.annotation.doubted else None


def _content(document: Document) -> tuple[set[object], set[object]]:
    mentions: set[object] = {(mention, frozenset(mention.all_attributes.items())) for mention in document.mentions}
    return mentions, set(document.relations)


def labels_in(document: Document) -> set[str]:
    """The labels of its mentions and arcs, and the names of its attributes."""
    labels = {mention.label for mention in document.mentions} | {arc.label for arc in document.relations}
    return labels | {name for mention in document.mentions for name in mention.attributes}


def read_annotation(annotation: AnnotationRecord, text: str, name: str, config: LabelConfig) -> Reading:
    """Labels that the annotator was not offered become the document's `unchecked`."""
    names = names_of(annotation.guesses or ())
    document, faults = read_result(with_names(annotation.result, names), text, config, name)
    guessed: frozenset[Relation] = frozenset()
    if by_model := {ends: label for ends, label in names.items() if label != config.part_arc}:
        own = read_result(without_names(with_names(annotation.result, names), by_model), text, config)[0]
        guessed = frozenset(document.relations) - frozenset(own.relations)
    if annotation.seconds is not None and set(config.attributes.get(ASSERTION, ())) == {NEGATED, SPECULATED}:
        faults += [
            f"the mention at {mention.start}-{mention.end} is both {NEGATED} and {SPECULATED}; both are kept."
            for mention in document.mentions
            if len(split_value(mention.attributes.get(ASSERTION, ""))) > 1
        ]
    if annotation.offered is not None:
        document = replace(document, unchecked=config.names - set(annotation.offered) - labels_in(document))
    return Reading(annotation=annotation, document=document, faults=faults, config=config, guessed=guessed)
