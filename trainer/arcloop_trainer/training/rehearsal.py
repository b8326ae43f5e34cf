"""Keeping a model from forgetting while `train --from` goes on with it: its own answers stand in for missing gold."""

from collections.abc import Sequence
from dataclasses import replace

from arcloop.document import Document, Mention
from arcloop.neural.model import Model
from arcloop.predicting.by_label import arcs_among
from arcloop.predicting.suggester import Suggester
from arcloop_trainer.training.plan import Plan


def rehearsal_for(model: Model, plan: Plan, texts: Sequence[str]) -> list[Document]:
    """The texts as the model labels them, silent on what it does not show. Codes are left out: no coder forgets."""
    known = (model.schema.names | model.schema.attribute_names).difference(model.decoding.calibration.withheld)
    unchecked = (plan.labels.names | plan.labels.attribute_names) - known
    return [
        replace(found.with_mentions({m: m.with_attributes(m.attributes) for m in found.mentions}), unchecked=unchecked)
        for found in Suggester(model).annotate([Document(text=text) for text in texts])
    ]


def completed(model: Model, gold: Sequence[Document], unused: frozenset[str]) -> list[Document]:
    """The gold, with the model's own mentions, arcs and attributes of the labels that the corpus never uses."""
    suggester, documents = Suggester(model), []
    for document, found in zip(gold, suggester.annotate(gold), strict=True):
        added = [m.with_attributes(m.attributes) for m in found.mentions if m.label in unused]
        mentions = [*document.mentions, *added]
        arcs = [arc for arc in arcs_among(found, mentions) if arc.label in unused]
        whole = document.annotated(mentions, [*document.relations, *arcs])
        documents.append(replace(whole, unchecked=document.unchecked - unused))
    if unused.isdisjoint(model.schema.attribute_names):
        return documents

    def with_unused(mention: Mention, guessed: Mention) -> Mention:
        values = {name: value for name, value in guessed.attributes.items() if name in unused}
        return mention.with_attributes(values | mention.all_attributes)

    return [
        document.with_mentions({m: with_unused(m, guesses[m]) for m in document.mentions})
        for document, guessed in zip(documents, suggester.predict_attributes(documents), strict=True)
        for guesses in [{mention: mention for mention in guessed.mentions}]
    ]
