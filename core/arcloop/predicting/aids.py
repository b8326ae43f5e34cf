"""Aids are the predictors that need no training: a term list, and a language model. Each serves a label until the
project's own model takes it.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from arcloop.document import CODE
from arcloop.predicting.by_label import ByLabel
from arcloop.predicting.predictor import Predictor


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How a model stands with the aids, as the gate left it. Labels are in any letter case."""

    withheld: Collection[str] = ()  # those that the model knows, and does not show
    held: Mapping[str, str] = field(default_factory=dict)  # those that an aid has kept from it, with that aid's name
    unlisted: Collection[str] = ()  # those to which the term list adds more mistakes than it mends

    def aided(self, known: Iterable[str], offered: Mapping[str, Iterable[str]]) -> dict[str, str]:
        """From each label that an aid serves to its name, beside a model that has the `known` labels.

        `offered` has each aid's labels. The first to offer one that the model does not show gets it.
        """
        shown = {label.casefold() for label in known} - {label.casefold() for label in self.withheld}
        shown -= {label.casefold() for label, name in self.held.items() if name in offered}
        return {
            label: name for name in reversed([*offered]) for label in offered[name] if label.casefold() not in shown
        }

    def is_listed(self, label: str) -> bool:
        """Whether the term list adds what the label's source has missed."""
        return label.casefold() not in map(str.casefold, self.unlisted)


def with_aids(model: Predictor, aids: Mapping[str, Predictor]) -> Predictor:
    """`aids` is by label. Arcs, attributes and codes stay the model's, on whoever's mentions."""
    if not aids:
        return model
    schema, by_spelling = model.schema, {label.casefold(): aid for label, aid in aids.items()}
    replaced = {own: by_spelling[own.casefold()] for own in schema.mention_labels if own.casefold() in by_spelling}
    return ByLabel(model, {**dict.fromkeys((*schema.attribute_names, CODE), model), **replaced, **aids})
