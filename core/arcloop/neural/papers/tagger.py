"""What the papers' two sentence taggers share: columns of tags, each under its own CRF."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from arcloop.document import Document, Mention
from arcloop.formats.tag_schemes import OUTSIDE, chunks_of, read_tags, write_tags
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.batches import Rows, upload
from arcloop.neural.crf import SentenceCrf, posteriors
from arcloop.neural.encoders.base import Encoder
from arcloop.neural.member import Epochs, Member, cut_passages
from arcloop.text.words import Words, batches_by_length, sentence_starts, split_words


@dataclass(frozen=True)
class TaggedSentence:
    """One training example."""

    forms: Sequence[str]
    tags: Tensor  # (words, columns)


def _may_follow(before: str, after: str, roles: str) -> bool:
    (role, _, label), (next_role, _, next_label) = before.partition("-"), after.partition("-")
    continues = next_role in roles[1:3] and next_role != roles[0]
    if continues:
        return role in roles[:2] and label == next_label
    return role not in roles[:2] or roles[1] == roles[2]  # only BMEW must close a chunk


class SentenceTagger(Member):
    """Tags a text one sentence at a time."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder, width: int, columns: Sequence[str]) -> None:
        """`columns` holds the roles of the outer mentions, then of any nested ones, as in `write_tags`."""
        super().__init__(spec, schema, encoder)
        self.columns = columns
        self.tag_names = [
            [OUTSIDE, *(f"{role}-{label}" for label in schema.mention_labels for role in dict.fromkeys(roles))]
            for roles in columns
        ]
        self.emit = nn.ModuleList(nn.Linear(width, len(names)) for names in self.tag_names)
        self.crfs = nn.ModuleList(
            SentenceCrf(torch.tensor([[_may_follow(before, after, roles) for after in names] for before in names]))
            for names, roles in zip(self.tag_names, columns, strict=True)
        )

    def split(self, text: str) -> Words:
        """The words that get a tag each."""
        return split_words(text)

    def read(self, sentences: Sequence[Sequence[str]], rows: Rows) -> Tensor:
        """(sentences, words, width)."""
        return rows.pad(nn.functional.dropout(self.encoder.encode(sentences), self.spec.network.dropout, self.training))

    def _columns(self, sentences: Sequence[Sequence[str]], rows: Rows) -> Iterator[tuple[SentenceCrf, Tensor]]:
        states = self.read(sentences, rows)
        for emit, crf in zip(self.emit, self.crfs, strict=True):
            assert isinstance(crf, SentenceCrf)
            yield crf, emit(states)

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Every epoch has the same sentences."""
        examples, rng = [], random.Random(0)
        for document in documents:
            words = self.split(document.text)
            layers = chunks_of(words, document.mentions)
            tags = torch.tensor(
                [
                    [names.index(tag) for tag in write_tags(chunks, len(words), roles)]
                    for chunks, roles, names in zip(layers, self.columns, self.tag_names, strict=False)
                ]
            ).T
            for first, last in cut_passages(words.forms, [chunk[:2] for chunk in layers[0]], lambda: 1):
                if tags[first:last].any() or rng.random() < self.spec.network.empty_share:
                    examples.append(TaggedSentence(words.forms[first:last], tags[first:last]))
        return lambda _: examples

    def loss(self, batch: Sequence[TaggedSentence]) -> Tensor:
        """Summed over the sentences and the columns."""
        sentences = [example.forms for example in batch]
        tags = nn.utils.rnn.pad_sequence([example.tags for example in batch], batch_first=True)
        tags, rows = upload((tags, Rows.of(list(map(len, sentences)))), self.encoder.device)
        columns = enumerate(self._columns(sentences, rows))
        return torch.stack([crf.loss(emitted, tags[..., index], rows) for index, (crf, emitted) in columns]).sum()

    def tag(self, documents: Sequence[Document]) -> list[list[Mention]]:
        """Each mention's score is the marginal probability of its least certain tag."""
        split = [self.split(document.text) for document in documents]
        places = [
            (index, first, last)
            for index, words in enumerate(split)
            for first, last in pairwise([*sentence_starts(words.forms), len(words)])
        ]
        found: list[dict[Mention, None]] = [{} for _ in documents]
        for batch in batches_by_length([last - first for _, first, last in places], self.encoder.batch_positions // 4):
            chosen = [places[index] for index in batch]
            sentences = [split[index].forms[first:last] for index, first, last in chosen]
            rows = upload(Rows.of(list(map(len, sentences))), self.encoder.device)
            for names, (crf, emitted) in zip(self.tag_names, self._columns(sentences, rows), strict=True):
                marginals = posteriors([(crf, emitted)], rows)[0].marginals
                for (index, offset, _), path, row in zip(chosen, crf.viterbi(emitted, rows), marginals, strict=True):
                    for first, last, label in read_tags([names[tag] for tag in path]):
                        score = min(float(row[place, path[place]]) for place in range(first, last))
                        span = split[index].span(offset + first, offset + last)
                        found[index].setdefault(Mention(label=label, fragments=(span,), score=score))
        return [list(mentions) for mentions in found]
