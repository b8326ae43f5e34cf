"""Teaching a trained member a few terms, without moving anything else that it knows.

Ordinary training on a handful of short texts teaches a network that nearly every word is a mention. Here only the
vectors of the terms' own words move, and only until the terms are found.
"""

import random
from collections.abc import Sequence

import torch

from arcloop.document import Document
from arcloop.neural.encoders.light import LightEncoder, feature_rows
from arcloop.neural.folder import assemble
from arcloop.neural.member import Member
from arcloop.text.words import split_words

_MIN_LETTERS = 4  # shorter words, such as "de", belong to every text
_MAX_ROUNDS, _STEPS_PER_ROUND, _BATCH = 40, 3, 64
_RATE = 0.15  # of the vectors' usual size, in each step
_SURE = 0.9  # a term is learnt at this probability, which leaves room for other sentences than the given one


def _unlearnt(member: Member, documents: Sequence[Document]) -> list[Document]:
    predicted = assemble([member]).annotate(documents)
    return [
        gold
        for gold, found in zip(documents, predicted, strict=True)
        if set(gold.mentions) != set(found.mentions) or any((m.score or 1) < _SURE for m in found.mentions)
    ]


def teach_terms(member: Member, documents: Sequence[Document], seed: int) -> None:
    """Change the member's word vectors until it finds these documents' mentions, or it is clear that it will not."""
    encoder = member.encoder
    assert isinstance(encoder, LightEncoder)
    table, rng = encoder.table.weight, random.Random(seed)
    optimizer = torch.optim.Adam([table], lr=_RATE * float(table.detach().std()))
    for _ in range(_MAX_ROUNDS):
        documents = _unlearnt(member, documents)
        words = [form for d in documents for form in split_words(d.text).forms if len(form) >= _MIN_LETTERS]
        if not words:
            return
        # A word's first two features are the word itself and its first seven letters. Other words share the rest.
        movable = torch.zeros(len(table), 1, device=table.device)
        movable[feature_rows([words], encoder.config.n_rows)[:, :2].flatten()] = 1
        member.train()
        examples = list(member.prepare(documents)(rng))
        for batch in [examples[at : at + _BATCH] for at in range(0, len(examples), _BATCH)] * _STEPS_PER_ROUND:
            (gradient,) = torch.autograd.grad(member.loss(batch), table)
            table.grad = gradient * movable
            optimizer.step()
