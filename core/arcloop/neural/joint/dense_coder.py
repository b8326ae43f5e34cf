"""The coder of model format 1: a linear support vector machine for each part of a code, among a member's weights.

It takes 64 kB a class, so new models get `arcloop.codes.coder` instead. It keeps no lessons from which that one could
be fitted, so a model that has it keeps it, through every retraining.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.codes.scored import Coded, with_code
from arcloop.document import Document
from arcloop.models.config import Schema, code_parts
from arcloop.neural.encoders.light import fold, stable_hash
from arcloop.text.words import split_words

# These three are part of the format: stored weights mean nothing under other values.
_N_ROWS = 16384  # into which features are hashed
_MAX_WORDS = 40  # of a phrase; what follows them is not read
_EVERYWHERE = [f"#{index}" for index in range(8)]  # in every phrase, they serve as the intercept

_COST = 3.0  # the machine's C: what a misfit example costs, against moving the weights
_OWN_GIVE = 2.0  # how freely the whole phrase's row moves, where a row that nothing has taught has 1
_N_PASSES = 25  # over the examples
# From a decision value to the chance of being right: Platt scaling, fitted on CANTEMIST's dev1 for a coder of train.
_SLOPE, _SHIFT = 5.5, -0.5


def _plain(phrase: str) -> str:
    return fold(" ".join(split_words(phrase).forms))


@lru_cache(maxsize=1 << 14)
def _rows(phrase: str) -> np.ndarray:
    """Hashes of the whole phrase, which comes first, and of its words, pairs of stems and five-letter runs."""
    words = phrase.split()[:_MAX_WORDS]
    keys = [f"={' '.join(words)}", *_EVERYWHERE, *words, *(f"{a[:6]} {b[:6]}" for a, b in pairwise(words))]
    keys += [f"~{f'<{word}>'[start : start + 5]}" for word in words for start in range(len(word) - 2)]
    hashes = np.frombuffer(b"".join(map(stable_hash, keys)), dtype="<u4") % _N_ROWS
    return np.array(list(dict.fromkeys(hashes.tolist())))


class DenseCoder(nn.Module):
    """It has a column of weights for each value in the schema's `code_parts`."""

    support: Tensor  # for each row, how many phrases have taught it

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.values = schema.code_parts
        self.parts = nn.ParameterList(
            nn.Parameter(torch.zeros(_N_ROWS, len(values)), requires_grad=False) for values in self.values
        )
        self.register_buffer("support", torch.zeros(_N_ROWS))

    def coded(self, document: Document, labels: Collection[str]) -> Document:
        """The document with a scored code on each mention of these labels that has none."""
        wanted = [mention for mention in document.mentions if mention.label in labels and not mention.code]
        codes = self.codes([document.text_of(mention) for mention in wanted]) if wanted else []
        return document.with_mentions(dict(zip(wanted, map(with_code, wanted, codes), strict=True)))

    def codes(self, phrases: Sequence[str]) -> list[Coded]:
        """Each phrase's code, which is as sure as its least sure part."""
        rows = [_rows(_plain(phrase)) for phrase in phrases]
        sizes = torch.tensor([len(own) for own in rows], device=self.support.device)
        flat = torch.from_numpy(np.concatenate(rows)).to(sizes.device)
        sums = [nn.functional.embedding_bag(flat, part, sizes.cumsum(0) - sizes, mode="sum") for part in self.parts]
        chosen = [
            [own[best] for best in scores.argmax(1).tolist()] for own, scores in zip(self.values, sums, strict=True)
        ]
        codes = ["".join(parts) if parts[0].isdigit() else parts[0] for parts in zip(*chosen, strict=True)]
        decisions = torch.stack([scores.amax(1) for scores in sums]).amin(0) / sizes.sqrt() - 1
        return list(map(Coded, codes, torch.sigmoid(_SLOPE * decisions + _SHIFT).tolist()))

    def learn(self, coded: Iterable[tuple[str, str]]) -> None:
        """Move as little as will fit these examples: one class against the rest, by dual coordinate descent.

        The method is Hsieh et al.'s (ICML 2008) for the squared hinge loss, but from the present weights.
        Rows with much support move least and the whole phrase's own row most, so that a correction
        to "carcinoma" is learnt without recoding every phrase that holds the word.
        """
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        for phrase, code in coded:
            seen[_plain(phrase)][code] += 1
        examples, stiffness = [], 1 + self.support.cpu().numpy()
        for phrase, counts in seen.items():
            ((code, count),) = counts.most_common(1)
            give = 1 / stiffness[_rows(phrase)]
            give[0] = _OWN_GIVE
            examples.append((_rows(phrase), give, self._signs(code), 1 / (2 * _COST * (1 + math.log(count)))))
        weights = torch.cat(list(self.parts), 1).cpu().numpy()
        duals = np.zeros((len(examples), weights.shape[1]), dtype=np.float32)
        rng = np.random.default_rng(0)
        for _ in range(_N_PASSES):
            for index in rng.permutation(len(examples)):
                rows, give, signs, slack = examples[index]
                unit, dual = len(rows) ** -0.5, duals[index]
                # Scores are taken less one, so that a class of which nothing is known lies on the negative margin.
                slope = signs * (weights[rows].sum(0) * unit - 1) - 1 + dual * slack
                step = np.maximum(-dual, -slope / (give.mean() + slack))
                dual += step
                weights[rows] += np.outer(give * unit, step * signs)
        for part, own in zip(self.parts, torch.from_numpy(weights).split(list(map(len, self.values)), 1), strict=True):
            part.copy_(own)
        taught = torch.zeros(_N_ROWS)
        for rows, *_ in examples:
            taught[rows] += 1
        self.support = self.support.maximum(taught.to(self.support.device))

    def _signs(self, code: str) -> np.ndarray:
        parts = zip(self.values, code_parts(code), strict=True)
        return np.array([1 if value == part else -1 for values, part in parts for value in values], dtype=np.float32)
