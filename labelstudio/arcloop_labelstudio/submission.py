"""One annotation as a document, beside what its annotator was shown, and whether it is sound."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED, split_value
from arcloop.document import Document, Relation
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop.text.words import count_words
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.results.faults import AMBIGUOUS, is_unfit
from arcloop_labelstudio.results.guesses import names_of, with_names, without_names
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.regions import regions_of
from arcloop_labelstudio.results.twins import merge_twins
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.shown import exact_digest, is_all_predicted, unpack
from arcloop_labelstudio.tasks import imported_document

# Nobody checks a text faster than this. Careful reading is about four words a second.
OPENING_SECONDS, WORDS_PER_SECOND = 1.0, 10.0


class Unsettled(StrEnum):
    """Why work is kept out of the gold, and out of training, memory and the gate. What to mend first comes first."""

    UNFIT = "unfit"  # its spans do not fit the task's text, or cannot be read
    AMBIGUOUS = "ambiguous"  # a mention's labels or values may be a slip
    HASTY = "hasty"  # submitted unchanged, faster than it can be read
    SCRAMBLED = "scrambled"  # one of a batch that follows no pattern
    DISPUTED = "disputed"  # said of a task, and never of one submission


@dataclass(frozen=True, kw_only=True)
class Submission:
    """One annotator's latest word on a task."""

    annotation: AnnotationRecord
    document: Document
    faults: list[Problem]
    config: LabelConfig
    guessed: frozenset[Relation] = frozenset()  # the document's arcs that a model named

    def without_guesses(self) -> "Submission":
        """The submission as evidence. The arcs were drawn, so it says nothing about arcs with the guessed names."""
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
    def is_confirmed(self) -> bool:
        """Whether the lead or a reviewer has said that it is right."""
        annotation = self.annotation
        return annotation.ground_truth or bool(annotation.accepted) or annotation.doubted is False

    @property
    def folder(self) -> str:
        """Where an export puts its annotator's own versions. A file may not say who that was."""
        annotator = self.annotation.annotator
        return f"annotator-{annotator}" if annotator >= 0 else f"unknown-annotator-{-annotator}"

    @cached_property
    def is_hasty(self) -> bool:
        """Whether it was submitted unchanged, faster than the text can be read, and nobody has confirmed it."""
        seconds, text = self.annotation.seconds, self.document.text
        if seconds is None or self.is_confirmed or self.annotation.guesses:
            return False
        if seconds >= OPENING_SECONDS + len(text.split()) / WORDS_PER_SECOND or not count_words(text):
            return False
        if self.shown is None:
            return is_all_predicted(self.annotation.result)
        return _content(self.shown) == _content(self.document)

    @cached_property
    def flaw(self) -> Unsettled | None:
        """None if it is sound."""
        if is_unfit(self.faults):
            return Unsettled.UNFIT
        if any(fault.kind in AMBIGUOUS for fault in self.faults) and not self.is_confirmed:
            return Unsettled.AMBIGUOUS
        if self.is_hasty:
            return Unsettled.HASTY
        return Unsettled.SCRAMBLED if self.annotation.doubted else None


def _content(document: Document) -> tuple[set[object], set[object]]:
    mentions: set[object] = {(mention, frozenset(mention.all_attributes.items())) for mention in document.mentions}
    return mentions, set(document.relations)


def labels_in(document: Document) -> set[str]:
    """The labels of its mentions and arcs, and the names of its attributes."""
    labels = {mention.label for mention in document.mentions} | {arc.label for arc in document.relations}
    return labels | {name for mention in document.mentions for name in mention.attributes}


def _contradictions(annotation: AnnotationRecord, document: Document, config: LabelConfig) -> list[Problem]:
    """A corpus may combine assertions. An annotator who has only these two forgot to take one away."""
    is_from_editor = annotation.seconds is not None or any("origin" in item for item in regions_of(annotation.result))
    has_only_two = set(config.attributes.get(ASSERTION, ())) == {NEGATED, SPECULATED}
    if not is_from_editor or not has_only_two or ASSERTION in config.combining:
        return []
    both = (mention for mention in document.mentions if len(split_value(mention.attributes.get(ASSERTION, ""))) > 1)
    return [Fault.CONTRADICTION.at(at=mention, one=NEGATED, other=SPECULATED) for mention in both]


def read_annotation(
    annotation: AnnotationRecord, bare: Document, config: LabelConfig, data: object = None
) -> Submission:
    """`bare` has the task's name and text. Labels that the annotator was not offered become `unchecked`."""

    imported = cache(lambda: imported_document(data, bare.text))

    def suggested() -> object:
        return (annotation.suggestion or {}).get("result") or write_result(imported(), config)

    def read(result: object) -> tuple[Document, list[Problem]]:
        document, faults = read_result(result, bare.text, config, bare.name, suggested)
        document, more = merge_twins(document, lambda: {mention.id for mention in imported().mentions})
        return document, faults + more

    names = names_of(annotation.guesses or ())
    named = with_names(annotation.result, names) if names else annotation.result
    document, faults = read(named)
    guessed: frozenset[Relation] = frozenset()
    if by_model := {ends: label for ends, label in names.items() if label != config.part_arc}:
        guessed = frozenset(document.relations) - frozenset(read(without_names(named, by_model))[0].relations)
    faults += _contradictions(annotation, document, config)
    if annotation.doubted is False:  # the lead has seen these, and says that they are meant
        faults = [fault for fault in faults if fault.kind not in AMBIGUOUS]
    if annotation.offered is not None:
        document = replace(
            document, unchecked=config.names - set(map(config.former.label, annotation.offered)) - labels_in(document)
        )
    return Submission(annotation=annotation, document=document, faults=faults, config=config, guessed=guessed)
