"""The stage that says of every mention, whoever found it, whether it is negated, speculated or about a relative."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

from arcloop.document import Document, Mention
from arcloop.packs.assertions import USUAL_ATTRIBUTES, AssertionKind, Assertions, Chances, Classifier
from arcloop.packs.known import all_packs, packs_named
from arcloop.packs.pack import Pack
from arcloop.predicting.assertion_names import Slot, Slots, slots_of
from arcloop.predicting.offered import Offered
from arcloop.predicting.predictor import Blank, Predictor

_PREDICTORS_SHARE = 0.3  # of the vote on an attribute that it has learnt too: enough to settle only a close call


@runtime_checkable
class HasClassifiers(Protocol):
    """A predictor that may bring a classifier which has gone on from the pack's."""

    def classifier_for(self, name: str) -> Classifier | None:
        """The one for an attribute or a label, or None for the pack's."""


def classifier_of(predictor: Predictor, name: str) -> Classifier | None:
    """That of any predictor."""
    return predictor.classifier_for(name) if isinstance(predictor, HasClassifiers) else None


@dataclass(frozen=True)
class AssertionStage:
    """It has the last word on the values that are assertions. A value without a score was given, and stays."""

    pack: Pack
    assertions: Assertions  # the pack's
    slots: Slots
    predictor: Predictor
    is_named: bool  # whether the texts are known to be in the pack's language

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """It adds and removes no mention, but a label may give way to its variant."""
        return [self.decided(document, self.slots.attributes, relabels=True) for document in documents]

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The labels stay."""
        return [self.decided(document, self.slots.attributes, relabels=False) for document in documents]

    @cached_property
    def _classifiers(self) -> dict[str, Classifier]:
        slots = (*self.slots.attributes, *self.slots.labels.values())
        return {slot.name: classifier_of(self.predictor, slot.name) or self.assertions.classifier() for slot in slots}

    @cached_property
    def _known_labels(self) -> dict[str, tuple[str, ...]]:
        return {attribute.name: attribute.labels for attribute in self.predictor.schema.attributes}

    def decided(self, document: Document, slots: Sequence[Slot], *, relabels: bool) -> Document:
        """The document with these attributes decided, and with `relabels` the variants of its labels."""
        relabels = relabels and bool(self.slots.labels)
        if not document.mentions or not (slots or relabels) or self.assertions.is_foreign(document.text):
            return document
        asked = list(document.mentions)
        if self.slots.labels:
            asked = [replace(mention, label=self.slots.base_of(mention.label)) for mention in asked]
        answers = {own: own.classify(document.text, asked) for own in set(self._classifiers.values())}
        # In a text that may be in another language, finding no cue says nothing.
        is_sure = self.is_named or self.pack.recognises([document.text])
        by_slot = [(slot, answers[self._classifiers[slot.name]]) for slot in slots]
        becomes = {}
        for place, mention in enumerate(document.mentions):
            changed, shown = mention, set[AssertionKind]()
            for slot, chances in by_slot:
                changed = self._with_value(changed, slot, chances[place], shown, is_sure=is_sure)
            if relabels and (variants := self.slots.labels.get(mention.label.casefold())):
                kind, _ = variants.chosen(answers[self._classifiers[variants.name]][place])
                if is_sure or kind:
                    changed = replace(changed, label=variants.value_of(kind) if kind else variants.name)
            if changed is not mention:
                becomes[mention] = changed
        return document.with_mentions(becomes) if becomes else document

    def _voted(self, mention: Mention, slot: Slot, chances: Chances) -> tuple[AssertionKind | None, float]:
        """The classifier's choice and its score, unless the vote of a predictor that knows the attribute turns it."""
        alone = slot.chosen(chances)
        if not chances or mention.label not in self._known_labels.get(slot.name, ()):
            return alone
        predicted = slot.meanings.get(mention.attributes.get(slot.name, ""))
        votes = {predicted: mention.attribute_scores.get(slot.name, 0.0)}
        together = slot.chosen({k: own + _PREDICTORS_SHARE * (votes.get(k, 0.0) - own) for k, own in chances.items()})
        return alone if together[0] is alone[0] else together

    def _with_value(
        self, mention: Mention, slot: Slot, chances: Chances, shown: set[AssertionKind], *, is_sure: bool
    ) -> Mention:
        """`shown` has the kinds that earlier attributes show, and gains this one's."""
        before = mention.attributes.get(slot.name)
        fills = is_sure and slot.name not in self._known_labels  # a predictor that knows the attribute does so itself
        if before is None and not chances and not (fills and slot.otherwise):
            return mention
        if before is not None and slot.name not in mention.attribute_scores:
            return mention
        kind, score = self._voted(mention, slot, chances)
        value: str | None
        # A second attribute for the same thing, such as a status of family history, may not suit every label.
        if kind and (kind not in shown or mention.label in self._known_labels.get(slot.name, [mention.label])):
            shown.add(kind)
            value = before if before and slot.meanings.get(before) is kind else slot.value_of(kind)
        elif (before and slot.kinds_of(before)) or (before is None and fills and slot.otherwise):
            value = slot.otherwise
        else:
            return mention
        others = {name: own for name, own in mention.all_attributes.items() if name != slot.name}
        if value is None:
            return mention.with_attributes(others)
        return mention.with_attributes({**others, slot.name: value}, {slot.name: score})


def assertion_stages(
    predictor: Predictor | None, offered: Offered | None, domains: tuple[str, ...]
) -> list[AssertionStage]:
    """For the values that the editor offers, or else those of the predictor. `domains` include the predictor's.

    Until a language is known, as before a project's first model, each pack decides what no predictor has learnt.
    """
    schema = (predictor or Blank()).schema
    attributes: Mapping[str, Iterable[str]] = schema.suggested_attributes if predictor else USUAL_ATTRIBUTES
    if offered:
        # The predictor may still give a value under its former name.
        attributes = {
            name: [*sorted(v for n, v in offered.values if n == name), *offered.former.values.get(name, ())]
            for name, _ in offered.values
        }
    labels = offered.mention_labels if offered else schema.mention_labels
    packs = packs_named(domains).members
    if not (is_named := any(pack.is_language for pack in packs)):
        attributes = {name: values for name, values in attributes.items() if name not in schema.attribute_names}
        labels = () if schema.mention_labels else labels
    return [
        AssertionStage(pack, pack.assertions, slots, predictor or Blank(), is_named)
        for pack in (packs if is_named else all_packs())
        if pack.assertions and (slots := slots_of(attributes, labels, pack.assertions))
    ]
