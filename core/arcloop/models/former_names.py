"""The names that a project's labels had before they were renamed or merged."""

from dataclasses import dataclass, field, replace

from arcloop.attributes import single_values, with_single_values
from arcloop.document import Document, Mention


@dataclass(frozen=True, kw_only=True)
class FormerNames:
    """Each table goes from a former name to the present one. Any other name stays as it is."""

    mentions: dict[str, str] = field(default_factory=dict, hash=False)
    arcs: dict[str, str] = field(default_factory=dict, hash=False)
    values: dict[str, dict[str, str]] = field(default_factory=dict, hash=False)  # by attribute

    def __bool__(self) -> bool:
        return bool(self.mentions or self.arcs or self.values)

    def label(self, name: str) -> str:
        """Of a mention or an arc."""
        return self.mentions.get(name) or self.arcs.get(name, name)

    def value(self, attribute: str, value: str) -> str:
        """A single one."""
        return self.values.get(attribute, {}).get(value, value)

    def renamed(self, document: Document) -> Document:
        """The document under the present names. Mentions or arcs that come to be the same are given once."""
        if not self:
            return document
        arcs = tuple(replace(arc, label=self.arcs.get(arc.label, arc.label)) for arc in document.relations)
        return replace(document, relations=arcs).with_mentions({m: self._mention(m) for m in document.mentions})

    def _mention(self, mention: Mention) -> Mention:
        renamed = with_single_values(mention, [(name, self.value(name, own)) for name, own in single_values(mention)])
        label = self.mentions.get(mention.label, mention.label)
        return replace(renamed, label=label, attribute_scores=mention.attribute_scores)
