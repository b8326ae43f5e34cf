"""Several predictors as one, chosen label by label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from arcloop.attributes import Attribute
from arcloop.document import CODE, Document, Mention, Relation
from arcloop.models.config import Schema, Thresholds
from arcloop.packs.assertions import Classifier
from arcloop.packs.known import in_order
from arcloop.predicting.assertions import classifier_of
from arcloop.predicting.predictor import Predictor, ScoredDocument
from arcloop.text.mention_index import MentionIndex


def arcs_among(document: Document, mentions: Iterable[Mention]) -> list[Relation]:
    """The document's arcs, moved to another predictor's mentions. An end goes to one with other edges, if need be."""
    given, own = {mention: mention for mention in mentions}, set(document.mentions)
    others = MentionIndex(mention for mention in given if mention not in own)

    def moved(end: Mention) -> Mention | None:
        if end in given:
            return given[end]
        alike = (other for other in others.overlapping(end) if other.label == end.label)
        return max(alike, key=lambda other: min(other.end, end.end) - max(other.start, end.start), default=None)

    ends = ((arc, moved(arc.source), moved(arc.target)) for arc in document.relations)
    return list(dict.fromkeys(replace(arc, source=a, target=b) for arc, a, b in ends if a and b and a != b))


def _gives(schema: Schema, attribute: str, label: str) -> bool:
    if attribute == CODE:
        return label in schema.coded_labels
    return any(own.name == attribute and label in own.labels for own in schema.attributes)


class ByLabel:
    """Each name in `chosen` comes from its own predictor, and all the rest from the `usual` one.

    A name is a mention label, an arc label, an attribute or CODE. A mention's attributes and code come with it, unless
    they are chosen themselves, from a predictor that gives them to that label. Arcs follow `arcs_among`.
    """

    def __init__(self, usual: Predictor, chosen: Mapping[str, Predictor]) -> None:
        self.usual, self.chosen = usual, dict(chosen)
        self._predictors = list({id(predictor): predictor for predictor in (usual, *chosen.values())}.values())

    def source_of(self, label: str, attribute: str | None = None) -> Predictor:
        """The predictor of a label, or of an attribute on the mentions that have that label."""
        if attribute in self.chosen and _gives(self.chosen[attribute].schema, attribute, label):
            return self.chosen[attribute]
        return self.chosen.get(label, self.usual)

    def classifier_for(self, name: str) -> Classifier | None:
        """The classifier of assertions goes with the attribute or label that it decides."""
        return classifier_of(self.chosen.get(name, self.usual), name)

    @cached_property
    def schema(self) -> Schema:
        """What each predictor gives of the names that are its own."""
        mention_labels, relation_labels, coded_labels = [], [], []
        attributes: dict[str, Attribute] = {}
        for predictor in self._predictors:
            own = predictor.schema
            mention_labels += [label for label in own.mention_labels if self.source_of(label) is predictor]
            relation_labels += [label for label in own.relation_labels if self.source_of(label) is predictor]
            coded_labels += [label for label in own.coded_labels if self.source_of(label, CODE) is predictor]
            for attribute in own.attributes:
                if labels := [each for each in attribute.labels if self.source_of(each, attribute.name) is predictor]:
                    so_far = attributes.get(attribute.name, replace(attribute, labels=()))
                    attributes[attribute.name] = so_far.extended(attribute.values, labels)
        coding = self.source_of(coded_labels[0], CODE).schema if coded_labels else Schema()
        return Schema(
            mention_labels=tuple(mention_labels),
            relation_labels=tuple(relation_labels),
            coded_labels=tuple(coded_labels),
            code_system=coding.code_system,
            domains=in_order(name for predictor in self._predictors for name in predictor.schema.domains),
            attributes=tuple(attributes.values()),
            discontinuous=any(predictor.schema.discontinuous for predictor in self._predictors),
        )

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """A text is as unsure as its least sure predictor finds it."""
        by_document = list(zip(*(each.predict(documents, thresholds) for each in self._predictors), strict=True))
        merged = [self._merged([item.document for item in found]) for found in by_document]
        for predictor in self._predictors:
            if self._completes_others(predictor):
                merged = self._with_attributes_from(predictor, merged)
        return [
            ScoredDocument(
                document=document,
                uncertainty=max(item.uncertainty for item in found),
                disagreement=max(item.disagreement for item in found),
            )
            for document, found in zip(merged, by_document, strict=True)
        ]

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """Each code and attribute from the predictor whose own it is."""
        for predictor in self._predictors:
            documents = self._with_attributes_from(predictor, documents)
        return list(documents)

    def _completes_others(self, predictor: Predictor) -> bool:
        """Whether it gives a code or an attribute to another's mentions, for which it must read the text again."""
        labels = [label for label in self.schema.mention_labels if self.source_of(label) is not predictor]
        names = (CODE, *predictor.schema.attribute_names)
        return any(self.source_of(label, name) is predictor for label in labels for name in names)

    def _own_values(self, predictor: Predictor, mention: Mention) -> dict[str, str]:
        values = mention.all_attributes.items()
        return {name: value for name, value in values if self.source_of(mention.label, name) is predictor}

    def _merged(self, versions: Sequence[Document]) -> Document:
        pairs = list(zip(self._predictors, versions, strict=True))
        mentions = {
            mention: mention.with_attributes(self._own_values(predictor, mention))
            for predictor, version in pairs
            for mention in version.mentions
            if self.source_of(mention.label) is predictor
        }
        arcs = (
            arc
            for predictor, version in pairs
            for arc in arcs_among(version, mentions.values())
            if self.source_of(arc.label) is predictor
        )
        return versions[0].annotated(mentions.values(), arcs)

    def _with_attributes_from(self, predictor: Predictor, documents: Sequence[Document]) -> list[Document]:
        completed = []
        for document, guessed in zip(documents, predictor.predict_attributes(documents), strict=True):
            given, becomes = {mention: mention for mention in document.mentions}, {}
            for mention in guessed.mentions:
                values = self._own_values(predictor, mention)
                scores = {name: score for name, score in mention.attribute_scores.items() if name in values}
                becomes[mention] = given[mention].with_attributes(given[mention].all_attributes | values, scores)
            completed.append(document.with_mentions(becomes))
        return completed
