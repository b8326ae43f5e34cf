"""A model's labels under a project's names."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import Field

from arcloop.attributes import SEPARATOR, Attribute, split_value
from arcloop.document import CODE, Document, Mention
from arcloop.models.config import Config, Schema


def _renamed(labels: Iterable[str], names: dict[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names[label] for label in labels if label in names))


class Renaming(Config):
    """Each table goes from the model's name to the project's. Several may go to one, and any other is left out."""

    mentions: dict[str, str] = Field(default_factory=dict)
    arcs: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, tuple[str, str]]] = Field(default_factory=dict)  # by attribute, then single value

    def values_for(self, attribute: str, value: str) -> dict[str, str]:
        """The project's attributes and values for one of the model's values, which may be several in one."""
        found: dict[str, set[str]] = {}
        for name, single in filter(None, map(self.values.get(attribute, {}).get, split_value(value))):
            found.setdefault(name, set()).add(single)
        return {name: SEPARATOR.join(sorted(singles)) for name, singles in found.items()}

    def schema_for(self, own: Schema) -> Schema:
        """What a model with that schema gives under the new names."""
        attributes: dict[str, Attribute] = {}
        for attribute in own.attributes:
            labels = _renamed(attribute.labels, self.mentions)
            for value in attribute.values if labels else ():
                for name, new in self.values_for(attribute.name, value).items():
                    so_far = attributes.get(name, Attribute(name=name, values=(), labels=()))
                    attributes[name] = so_far.extended([new], labels)
        coded_labels = _renamed(own.coded_labels, self.mentions)
        return own.model_copy(
            update={
                "mention_labels": _renamed(own.mention_labels, self.mentions),
                "relation_labels": _renamed(own.relation_labels, self.arcs),
                "unpaired_labels": _renamed(own.unpaired_labels, self.mentions),
                "coded_labels": coded_labels,
                "code_system": own.code_system if coded_labels else None,
                "attributes": tuple(attributes.values()),
            }
        )

    def mention(self, own: Mention) -> Mention | None:
        """With its code, its attributes and their scores."""
        if own.label not in self.mentions:
            return None
        values, scores = {}, {name: score for name, score in own.attribute_scores.items() if name == CODE}
        for attribute, value in own.attributes.items():
            for name, new in self.values_for(attribute, value).items():
                values[name] = new
                if attribute in own.attribute_scores:
                    scores[name] = own.attribute_scores[attribute]
        return replace(own, label=self.mentions[own.label], attributes=values, attribute_scores=scores)

    def document(self, own: Document) -> Document:
        """Mentions or arcs that come to be the same are given once."""
        arcs = tuple(replace(arc, label=self.arcs[arc.label]) for arc in own.relations if arc.label in self.arcs)
        return replace(own, relations=arcs).with_mentions({mention: self.mention(mention) for mention in own.mentions})
