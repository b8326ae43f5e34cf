"""The two networks of Dutt, Khosla and Rosé 2021: a BERT-CRF tagger and a pair classifier.

From "A pipelined approach to Anaphora Resolution in Chemical Patents" (CLEF 2021): taggers with BIO tags and the LONG
TOKEN, a three-of-five vote, four sieves, pair classifiers, and a second vote. We differ from the paper in that:

- each distinct run of sentences is encoded once for all its pairs, so a batch counts such contexts rather than pairs;
- the LONG TOKEN's length of 25 is taken as characters, which the paper does not specify;
- taggers read one sentence at a time, and a word's state is the mean of its subwords;
- at prediction too, a mention is paired only with the ten before it (and after it, if the training arcs point forward);
- the article sieve leaves a word that ends another mention, and the sieves run only in chemistry.
"""

import random
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.document import Document, Mention, Relation, Span, reading_order
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.batches import Ranges, upload
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.member import Epochs, Member
from arcloop.neural.papers.tagger import SentenceTagger
from arcloop.text.words import Words, batches_by_length, merge_words, sentence_starts, split_words


def split_with_long_token(text: str, length: int) -> Words:
    """One token stands for all of a compound's name beyond `length` characters (section 4.1)."""
    words = split_words(text)
    if not length:
        return words
    tails = []
    for match in re.finditer(rf"(?:-\s*\n\s*|\S){{{length + 1},}}", text):
        name = re.sub(r"\([^()]*\Z", "", match[0]).rstrip(".,;:")  # an amount's bracket, or punctuation
        name = name[:-1] if name.endswith(")") and name.count(")") > name.count("(") else name
        first, last = words.covering(Span(match.start() + length, match.start() + len(name)))
        if len(name) > length and first < last:
            tails.append((first, last))
    return merge_words(words, tails)


class BioMember(SentenceTagger):
    """Tags outer mentions in BIO."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder) -> None:
        super().__init__(spec, schema, encoder, encoder.width, ["BIIB"])

    def split(self, text: str) -> Words:
        """The words, with the tail of each long name as one."""
        return split_with_long_token(text, self.spec.network.long_token)


@dataclass(frozen=True)
class _Pair:
    source: Mention
    target: Mention
    ranges: tuple[tuple[int, int], tuple[int, int]]  # of their words in the context
    label: int


@dataclass(frozen=True)
class Context:
    """A run of sentences with every pair that it is the context of, so that it is encoded once."""

    forms: Sequence[str]
    pairs: list[_Pair]


class PairMember(Member):
    """Labels each pair of nearby mentions, from the sentences that span them."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder) -> None:
        super().__init__(spec, schema, encoder)
        self.classify = nn.Linear(2 * encoder.width, 1 + len(schema.relation_labels))

    def contexts(self, document: Document) -> Iterator[Context]:
        """Each mention is paired with the ten before it; the document's own arcs are added."""
        words = split_with_long_token(document.text, self.spec.network.long_token)
        starts = [*sentence_starts(words.forms), len(words)]
        covered = {mention: words.covering(Span(mention.start, mention.end)) for mention in document.mentions}
        mentions = sorted((mention for mention, (a, b) in covered.items() if a < b), key=reading_order)
        gap = self.spec.network.max_mention_gap
        forward = gap if self.schema.reach_forward > self.schema.reach_back / 2 else 0  # anaphora look back
        labels = {
            (source, target): 0
            for index, source in enumerate(mentions)
            for target in (*mentions[max(0, index - gap) : index], *mentions[index + 1 : index + 1 + forward])
        }
        for arc in document.relations:
            if arc.source in mentions and arc.target in mentions:
                labels[arc.source, arc.target] = self.schema.relation_labels.index(arc.label) + 1
        grouped: dict[tuple[int, int], list[_Pair]] = defaultdict(list)
        for (source, target), label in labels.items():
            (a, b), (c, d) = covered[source], covered[target]
            first, last = starts[bisect_right(starts, min(a, c)) - 1], starts[bisect_right(starts, max(b, d) - 1)]
            grouped[first, last].append(_Pair(source, target, ((a - first, b - first), (c - first, d - first)), label))
        return (Context(words.forms[first:last], pairs) for (first, last), pairs in grouped.items())

    def _logits(self, contexts: Sequence[Context]) -> Tensor:
        """(pairs, 1 + labels), from the two mentions' mean states."""
        states = self.encoder.encode([context.forms for context in contexts])
        offsets = accumulate((len(context.forms) for context in contexts), initial=0)
        ranges = [
            (offset + first, offset + last)
            for context, offset in zip(contexts, offsets, strict=False)
            for pair in context.pairs
            for first, last in pair.ranges
        ]
        pooled = upload(Ranges.of(ranges), states.device).means(states).view(-1, 2 * self.encoder.width)
        logits: Tensor = self.classify(functional.dropout(pooled, self.spec.network.dropout, self.training))
        return logits.float()

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Each epoch has all the related pairs, and a fresh `negative_share` of the others."""
        contexts = [context for document in documents for context in self.contexts(document)]

        def draw(rng: random.Random) -> list[Context]:
            share = self.spec.network.negative_share
            kept = (
                replace(c, pairs=[pair for pair in c.pairs if pair.label or rng.random() < share]) for c in contexts
            )
            return [context for context in kept if context.pairs]

        return draw

    def loss(self, batch: Sequence[Context]) -> Tensor:
        """Summed over the pairs."""
        wanted = torch.tensor([pair.label for context in batch for pair in context.pairs], device=self.encoder.device)
        return functional.cross_entropy(self._logits(batch), wanted, reduction="sum")

    def link(self, documents: Sequence[Document]) -> list[list[Relation]]:
        """The relations between each document's own mentions."""
        owned = [(i, c) for i, d in enumerate(documents) for c in self.contexts(d.annotated(d.mentions))]
        found: list[list[Relation]] = [[] for _ in documents]
        for batch in batches_by_length([len(context.forms) for _, context in owned], self.encoder.batch_positions // 4):
            scores, labels = self._logits([owned[index][1] for index in batch]).softmax(1).max(1)
            pairs = [(owned[index][0], pair) for index in batch for pair in owned[index][1].pairs]
            for (index, pair), score, label in zip(pairs, scores.tolist(), labels.tolist(), strict=True):
                if label:
                    name = self.schema.relation_labels[label - 1]
                    found[index].append(Relation(label=name, source=pair.source, target=pair.target, score=score))
        return found
