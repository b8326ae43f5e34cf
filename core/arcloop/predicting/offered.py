"""The stage that keeps suggestions to what annotators are offered, and so can see and take away."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from arcloop.attributes import single_values, with_single_values
from arcloop.document import CODE, Document, Mention
from arcloop.models.former_names import FormerNames
from arcloop.predicting.predictor import Predictor
from arcloop.text.labels import Spellings


@dataclass(frozen=True, kw_only=True)
class Offered:
    """What an editor can show, under the names that it uses."""

    mention_labels: tuple[str, ...]
    relation_labels: tuple[str, ...] = ()
    values: frozenset[tuple[str, str]] = frozenset()  # an attribute's name, and one of its values
    codes: bool = False
    fragments: bool = False  # whether a mention can have a gap
    former: FormerNames = field(default_factory=FormerNames)  # which a predictor may still give

    @property
    def own_labels(self) -> tuple[str, ...]:
        """The mention labels, less those that stand beside another for an attribute's value."""
        values = {value.casefold() for _, value in self.values}
        return tuple(label for label in self.mention_labels if label.casefold() not in values) or self.mention_labels

    def shown(self, document: Document) -> Document:
        """What can be shown of a document."""
        known = (*self.mention_labels, *self.relation_labels, *self.former.mentions, *self.former.arcs)
        document = self.former.renamed(respelled(document, known))
        arcs = tuple(arc for arc in document.relations if arc.label in self.relation_labels)
        return replace(document, relations=arcs).with_mentions({m: self._shown(m) for m in document.mentions})

    def arcs_shown(self, document: Document) -> Document:
        """The same for its arcs alone."""
        arcs = respelled(FormerNames(arcs=self.former.arcs).renamed(document), self.relation_labels).relations
        return replace(document, relations=tuple(arc for arc in arcs if arc.label in self.relation_labels))

    def _shown(self, mention: Mention) -> Mention | None:
        if mention.label not in self.mention_labels:
            return None
        if len(mention.fragments) > 1 and not self.fragments:
            mention = replace(mention, fragments=mention.fragments[:1])
        values = single_values(mention)
        offered = [pair for pair in values if (self.codes if pair[0] == CODE else pair in self.values)]
        return mention if offered == values else with_single_values(mention, offered)

    def apply(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """What can be shown of each."""
        return list(map(self.shown, documents))

    def apply_to_attributes(self, documents: Sequence[Document], earlier: Predictor) -> list[Document]:
        """The editor's own mentions stay as they are; it is never sent a value that it lacks."""
        return list(documents)


def respelled(document: Document, labels: Iterable[str]) -> Document:
    """The document with each label written as in `labels`, where only letter case parts them."""
    spelling = Spellings(labels).respelled
    arcs = tuple(replace(arc, label=spelling(arc.label)) for arc in document.relations)
    others = {m: replace(m, label=spelling(m.label)) for m in document.mentions if spelling(m.label) != m.label}
    return replace(document, relations=arcs).with_mentions(others)
