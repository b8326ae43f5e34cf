"""The suggester: all that stands between a text and what its annotator sees.

Every command, every route, the gate and the Python API ask one, so they cannot disagree, and none can skip a stage.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Protocol

from arcloop.codes.terminology import Terminology
from arcloop.document import CODE, Document, Mention
from arcloop.models.config import Thresholds
from arcloop.models.sources import LANGUAGE_MODEL, TERM_LIST
from arcloop.predicting.aids import Standing, with_aids
from arcloop.predicting.answers import Answers
from arcloop.predicting.assertions import AssertionStage, assertion_stages
from arcloop.predicting.identifiers import identifier_stages
from arcloop.predicting.offered import Offered
from arcloop.predicting.predictor import Blank, Predictor, ScoredDocument
from arcloop.predicting.stages import AboveThresholds, Stage, Staged
from arcloop.predicting.term_list import MissedTerms, TermList
from arcloop.predicting.terms import TermFinder


class Corrections(Protocol):
    """What the suggester needs of a project's memory."""

    def applied(self, document: Document, task: int | None = None) -> Document:
        """The suggestion with other tasks' corrections made in it, or the very same object if there are none."""


@dataclass(frozen=True, kw_only=True)
class Suggestion(ScoredDocument):
    """`document` is what is shown, and `unaided` what would have been shown without memory."""

    unaided: Document


@dataclass(frozen=True)
class Suggester:
    """A predictor, then `stages`, then memory. Every part is optional.

    For several predictors, give a `ByLabel` of them. Without `offered`, all of the predictor's labels are suggested.
    """

    predictor: Predictor | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    terminology: Terminology | None = None
    offered: Offered | None = None
    memory: Corrections | None = None
    domains: tuple[str, ...] = ()  # the packs that the project names, beside the predictor's own
    language_model: Answers | None = None
    standing: Standing = field(default_factory=Standing)

    @cached_property
    def stages(self) -> list[Stage]:
        """In order. Memory follows them all, and stands apart because it is run again alone after each correction."""
        stages: list[Stage] = [*identifier_stages(self._model), AboveThresholds(self.thresholds)]
        if self._term_list:
            missable = (label for label in self.listed_labels if self._aided.get(label) != TERM_LIST)
            stages.append(MissedTerms(self._term_list, set(filter(self.standing.is_listed, missable)), self.thresholds))
        if self.terminology:
            labels = self.offered.own_labels if self.offered else ()
            for stage in self._assertions:  # a term is of a label, and the stage chooses among that one's variants
                labels = tuple(dict.fromkeys(map(stage.slots.base_of, labels)))
            stages.append(TermFinder(self.terminology, labels, self.thresholds, self._domains, self.standing.is_listed))
        stages += self._assertions
        return [*stages, self.offered] if self.offered else stages

    @property
    def _model(self) -> Predictor:
        return self.predictor or Blank()

    @cached_property
    def _domains(self) -> tuple[str, ...]:
        return (*self.domains, *self._model.schema.domains)

    @cached_property
    def _assertions(self) -> list[AssertionStage]:
        return assertion_stages(self.predictor, self.offered, self._domains)

    @cached_property
    def _unaided(self) -> Predictor:
        aids = {label: self._aids[name] for label, name in self._aided.items()}
        return reduce(Staged, self.stages, with_aids(self._model, aids))

    @cached_property
    def _term_list(self) -> TermList | None:
        if self.terminology is None or not self.terminology.phrases:
            return None
        return TermList(self.terminology, self.offered.own_labels if self.offered else None)

    @property
    def listed_labels(self) -> tuple[str, ...]:
        """Those that the term list can suggest."""
        return self._term_list.schema.mention_labels if self._term_list else ()

    def with_missed_terms(self, documents: Sequence[Document], labels: Collection[str]) -> list[Document]:
        """Suggestions that were made without the term list, with what it adds of these labels."""
        stage = self._term_list and MissedTerms(self._term_list, labels, self.thresholds)
        return stage.apply(documents, Blank()) if stage else list(documents)

    @cached_property
    def _aids(self) -> dict[str, Predictor]:
        answers = self.language_model
        if answers and self.predictor and self.standing.held:
            answers = replace(answers, otherwise=self.predictor)
        return {name: aid for name, aid in ((LANGUAGE_MODEL, answers), (TERM_LIST, self._term_list)) if aid}

    @cached_property
    def _aided(self) -> dict[str, str]:
        offered = {name: aid.schema.mention_labels for name, aid in self._aids.items()}
        return self.standing.aided(self._model.schema.mention_labels, offered)

    def suggest(self, documents: Sequence[Document], tasks: Sequence[int | None] = ()) -> list[Suggestion]:
        """One suggestion for each document. Give `tasks`, their ids, so that none hears its own corrections."""
        found = self._unaided.predict(documents, self.thresholds)
        return [
            Suggestion(
                document=self.remembered(item.document, task),
                unaided=item.document,
                uncertainty=item.uncertainty,
                disagreement=item.disagreement,
            )
            for item, task in zip(found, tasks or [None] * len(found), strict=True)
        ]

    def annotate(self, documents: Sequence[Document], tasks: Sequence[int | None] = ()) -> list[Document]:
        """The same texts with what would be shown in them. Any given annotations are ignored."""
        return [suggestion.document for suggestion in self.suggest(documents, tasks)]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """The documents' own mentions and no others, with the codes and attributes that a suggestion would have."""
        return [
            document.with_mentions({mention: mention for mention in self.remembered(document, None).mentions})
            for document in self._unaided.predict_attributes(documents)
        ]

    def remembered(self, unaided: Document, task: int | None, earlier: Document | None = None) -> Document:
        """Memory alone, which is quick, and brings an `earlier` suggestion up to date."""
        document = self.memory.applied(unaided, task) if self.memory else unaided
        if document is unaided:
            return document
        if self.terminology:
            outside = [m for m in document.mentions if m.code and m.code not in self.terminology]
            document = document.with_mentions({m: m.with_attributes(m.attributes) for m in outside})
        for stage in self._assertions:  # memory repeats a label, but its variant is for the text to say
            document = stage.decided(document, (), relabels=True)
        document = self._with_attributes(document, set(document.mentions) - set(unaided.mentions), earlier)
        return self.offered.shown(document) if self.offered else document

    def _with_attributes(self, document: Document, new: set[Mention], earlier: Document | None) -> Document:
        """Memory's new mentions get theirs as any other does, unless an `earlier` suggestion has them already."""
        if not new or not (self._assertions or self._unaided.schema.attributes):
            return document
        if not earlier or not new <= set(earlier.mentions):
            [earlier] = self._unaided.predict_attributes([document.annotated(new)])
        known = {mention: mention for mention in earlier.mentions}

        def completed(mention: Mention) -> Mention:
            scores = {name: score for name, score in known[mention].attribute_scores.items() if name != CODE}
            return mention.with_attributes({**known[mention].attributes, **mention.all_attributes}, scores)

        return document.with_mentions({mention: completed(mention) for mention in new})
