"""Training examples for a joint member: passages cut afresh in each epoch, and varied."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from arcloop.document import Document
from arcloop.models.config import LIGHT, MemberSpec, Schema
from arcloop.neural.joint.attribute_head import MentionRange, wanted_classes
from arcloop.neural.joint.candidates import Passage
from arcloop.neural.joint.pieces import Layout, lay_out, whole_ranges
from arcloop.neural.joint.swapping import Swapper
from arcloop.neural.member import cut_passages
from arcloop.text.words import NAME_MIDDLE

_WHOLE = 1200  # words in a passage, where arcs run between sentences
_WORDS_PER_SUBWORD = 2 / 3
_MAX_TAIL = 6  # words after the mention in a line of its own


@dataclass(frozen=True, kw_only=True)
class JointExample(Passage):
    """A passage with all that it teaches. Pieces are referred to by their place in `pieces`."""

    previous: dict[int, int]
    arcs: dict[tuple[int, int], int]
    mentions: list[MentionRange]
    classes: list[list[int]]  # of each mention's attributes
    unchecked: frozenset[str]


class _Source:
    """A document, ready to be cut.

    A mention whose label is `unchecked` in it is a mere example of that label: it teaches its attributes alone.
    """

    def __init__(self, document: Document, schema: Schema) -> None:
        self.document = document
        checked = [mention for mention in document.mentions if mention.label not in document.unchecked]
        has_examples = len(checked) < len(document.mentions)
        self.layout = lay_out(document.annotated(checked, document.relations) if has_examples else document, schema)
        self.mentions: list[tuple[MentionRange, list[int]]] = []
        for mention in document.mentions if schema.attributes else ():
            first, last = self.layout.words.covering(mention.fragments[0])
            if first < last and mention.label in schema.mention_labels:
                own = MentionRange(first, last, schema.mention_labels.index(mention.label))
                self.mentions.append((own, wanted_classes(mention, document.unchecked, schema)))
        self.mentions.sort()
        whole = whole_ranges(self.layout.pieces, self.layout.previous)
        self.uncut = sorted({*whole, *((own.first, own.last) for own, _ in self.mentions)})

    def has_mention(self, first: int, last: int) -> bool:
        return bisect_left(self.uncut, (first, 0)) < bisect_left(self.uncut, (last, 0))

    def lines(self, share: float, rng: random.Random) -> Iterator[tuple[int, int]]:
        """For a share of the mentions, a range of words that opens with it and ends soon, as a diagnosis line does.

        Mentions with attributes are passed over, since the words that gave them those would be cut off.
        """
        inside = {place for first, last in self.uncut for place in range(first + 1, last)}
        marked = {own.first for own, classes in self.mentions if max(classes) > 0}
        for first, last in self.uncut:
            end = min(len(self.layout.words), last + max(0, rng.randint(-2, _MAX_TAIL)))
            if rng.random() < share and inside.isdisjoint((first, end)) and marked.isdisjoint(range(first, end)):
                yield first, end

    def example(self, first: int, last: int, *, capitals: bool, capital_first: bool = False) -> JointExample:
        layout, text = self.layout, self.document.text
        low, high = (bisect_left(layout.pieces, place, key=lambda piece: piece.first) for place in (first, last))
        start, end = (bisect_left(self.mentions, place, key=lambda item: item[0].first) for place in (first, last))
        forms, pieces, mentions = layout.words.forms[first:last], layout.pieces[low:high], self.mentions[start:end]
        if capitals:
            forms = [form if form == NAME_MIDDLE else form.upper() for form in forms]
        elif capital_first:
            forms[0] = forms[0][0].upper() + forms[0][1:]
        return JointExample(
            forms=forms,
            pieces=[piece._replace(first=piece.first - first, last=piece.last - first) for piece in pieces],
            spellings=[text[slice(*layout.words.span(piece.first, piece.last))] for piece in pieces],
            previous={b - low: a - low for b, a in layout.previous.items() if low <= a and b < high},
            arcs={
                (a - low, b - low): label
                for (a, b), label in layout.arcs.items()
                if low <= a < high and low <= b < high
            },
            mentions=[MentionRange(own.first - first, own.last - first, own.label) for own, _ in mentions],
            classes=[classes for _, classes in mentions],
            unchecked=self.document.unchecked,
        )


class Examples:
    """Called with a random generator, it draws one epoch's examples from the documents."""

    def __init__(self, documents: Sequence[Document], spec: MemberSpec, schema: Schema) -> None:
        self.spec, self.schema = spec, schema
        self.swapper = Swapper(documents, spec.network.swap_share)
        self.sources = [_Source(document, schema) for document in documents]
        self.rates = _opening_rates([source.layout for source in self.sources]) if spec.network.near_miss_share else {}

    def __call__(self, rng: random.Random) -> list[JointExample]:
        """One epoch's examples, drawn afresh."""
        network, examples = self.spec.network, []
        for index, original in enumerate(self.sources):
            # An adapter is trained quickly only on passages that it has read before.
            cut = random.Random(f"{index}/{rng.randrange(network.n_variants)}") if self.spec.has_adapter else rng
            document = self.swapper.varied(original.document, cut)
            source = original if document is original.document else _Source(document, self.schema)
            forms = source.layout.words.forms
            for first, last in cut_passages(forms, source.uncut, partial(self._size, cut)):
                capitals = cut.random() < network.capitals_share
                if source.has_mention(first, last) or rng.random() < self._empty_chance(forms[first:last]):
                    examples.append(source.example(first, last, capitals=capitals))
            for first, last in source.lines(network.line_share, cut) if network.line_share else ():
                examples.append(
                    source.example(first, last, capitals=cut.random() < 0.5, capital_first=cut.random() < 0.8)
                )
        return examples

    def _size(self, rng: random.Random) -> int:
        """Words after which a passage ends at the next sentence. Short passages make varied batches."""
        if longest := self.spec.network.passage_words:
            return rng.randint(1, longest)
        if self.schema.relation_labels and self.schema.reach_sentences != 0:
            return _WHOLE
        if self.spec.encoder != LIGHT:  # a transformer must be trained at every position of its window
            return rng.randint(1, int(self.spec.network.window * _WORDS_PER_SUBWORD))
        return rng.randint(1, 120 if self.schema.relation_labels else 40)

    def _empty_chance(self, forms: Sequence[str]) -> float:
        network = self.spec.network
        nearness = max(self.rates.get(form.lower(), 0.0) for form in forms) if self.rates else 0.0
        return network.empty_share + network.near_miss_share * nearness


def _opening_rates(layouts: Sequence[Layout]) -> dict[str, float]:
    """For each word, roughly the share of its uses that begin a mention."""
    uses = Counter(form.lower() for layout in layouts for form in layout.words.forms)
    begun = Counter(layout.words.forms[piece.first].lower() for layout in layouts for piece in layout.pieces)
    return {form: count / (uses[form] + 2) for form, count in begun.items()}
