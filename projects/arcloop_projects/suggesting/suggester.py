"""The suggester: all that stands between a text and what its annotator sees.

/predict, the refresh, the gate, `predict`, `evaluate` and `simulate` all ask one, so they cannot disagree. In order:
the model and its thresholds, the terminology, the labelling config's labels, and the memory of corrections.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from arcloop.attributes import single_values, with_single_values
from arcloop.codes.finding import TermFinder
from arcloop.codes.terminology import Terminology
from arcloop.document import CODE, Document, Mention
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.assessment import Assessment
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.memory.memory import Memory


class Assessor(Protocol):
    """What a suggester needs of a model."""

    @property
    def schema(self) -> Schema:
        """The labels that it knows."""

    def assess(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[Assessment]:
        """Its predictions, in order."""

    def qualify(self, documents: Sequence[Document]) -> list[Document]:
        """The documents, with the codes and attributes that their mentions lack."""


@dataclass(frozen=True, kw_only=True)
class Suggestion(Assessment):
    """`document` is what is shown, and `unaided` what would have been shown without memory."""

    unaided: Document


@dataclass(frozen=True)
class Suggester:
    """Every part is optional. Without a config, all of the model's labels are suggested."""

    model: Assessor | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    terminology: Terminology | None = None
    config: LabelConfig | None = None
    memory: Memory = field(default_factory=Memory)

    def suggest(self, documents: Sequence[Document], tasks: Sequence[int | None] = ()) -> list[Suggestion]:
        """One suggestion for each document. Give `tasks`, their ids, so that none hears its own corrections."""
        if self.model:
            found = self.model.assess(documents, self.thresholds)
        else:
            found = [Assessment(document=document.annotated(())) for document in documents]
        suggestions = []
        predicted = [item.document for item in found]
        if self._finder:
            predicted = self._finder.applied(predicted, self.thresholds)
        for item, document, task in zip(found, predicted, tasks or [None] * len(found), strict=True):
            unaided = self._showable(document)
            suggestions.append(
                Suggestion(
                    document=self.remembered(unaided, task),
                    unaided=unaided,
                    uncertainty=item.uncertainty,
                    disagreement=item.disagreement,
                )
            )
        return suggestions

    def annotate(self, documents: Sequence[Document], tasks: Sequence[int | None] = ()) -> list[Document]:
        """The same texts with what would be shown in them. Any given annotations are ignored."""
        return [suggestion.document for suggestion in self.suggest(documents, tasks)]

    def remembered(self, unaided: Document, task: int | None, earlier: Document | None = None) -> Document:
        """The last step alone, which is quick, and brings an `earlier` suggestion up to date."""
        document = self.memory.applied(unaided, task)
        if document is unaided:
            return document
        if self.terminology is not None:
            outside = [m for m in document.mentions if m.code and m.code not in self.terminology]
            document = document.with_mentions({m: m.with_attributes(m.attributes) for m in outside})
        return self._showable(self._qualified(document, unaided, earlier))

    def _qualified(self, document: Document, unaided: Document, earlier: Document | None) -> Document:
        """Remembered mentions get their attributes from the model, unless an `earlier` suggestion has them already."""
        new = set(document.mentions) - set(unaided.mentions)
        if not new or not self.model or not self.model.schema.attributes:
            return document
        source = earlier if earlier and new <= set(earlier.mentions) else self.model.qualify([document])[0]
        known = {mention: mention for mention in source.mentions}

        def qualified(mention: Mention) -> Mention:
            scores = {name: score for name, score in known[mention].attribute_scores.items() if name != CODE}
            return mention.with_attributes({**known[mention].attributes, **mention.all_attributes}, scores)

        return document.with_mentions({mention: qualified(mention) for mention in new})

    def with_terms(self, document: Document) -> Document:
        """The document's own mentions, coded from the terminology."""
        return self._finder.coded(document) if self._finder else document

    @cached_property
    def _finder(self) -> TermFinder | None:
        offered = tuple(self.config.mention_labels.values()) if self.config else ()
        return None if self.terminology is None else TermFinder(self.terminology, self.model, offered)

    def _showable(self, document: Document) -> Document:
        return showable(document, self.config) if self.config else document


def respelled(document: Document, labels: Iterable[str]) -> Document:
    """The document with each label written as in `labels`, where only letter case parts them."""
    wanted = set(labels)
    spellings = {label.casefold(): label for label in sorted(wanted)}

    def spelling(label: str) -> str:
        return label if label in wanted else spellings.get(label.casefold(), label)

    arcs = tuple(replace(arc, label=spelling(arc.label)) for arc in document.relations)
    others = {m: replace(m, label=spelling(m.label)) for m in document.mentions if spelling(m.label) != m.label}
    return replace(document, relations=arcs).with_mentions(others)


def showable(document: Document, config: LabelConfig) -> Document:
    """What the editor can show of a document, under the config's own names."""
    document = respelled(document, config.names)
    mention_labels, arc_labels = set(config.mention_labels.values()), set(config.relation_labels.values())

    def shown(mention: Mention) -> Mention | None:
        if mention.label not in mention_labels:
            return None
        if len(mention.fragments) > 1 and not config.shows_fragments:
            mention = replace(mention, fragments=mention.fragments[:1])
        values = single_values(mention)
        offered = [pair for pair in values if config.shows(*pair)]
        return mention if offered == values else with_single_values(mention, offered)

    arcs = tuple(arc for arc in document.relations if arc.label in arc_labels)
    return replace(document, relations=arcs).with_mentions({mention: shown(mention) for mention in document.mentions})
