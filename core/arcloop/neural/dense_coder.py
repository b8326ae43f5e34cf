"""The coder of model format 1, which is only read: a linear classifier for each part of a code, among the weights.

It keeps no phrases to learn on from, so a model that continues one with it gets `arcloop.codes.coder` instead.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.codes.scored import Coded, with_code
from arcloop.document import Document
from arcloop.neural.encoders.light import stable_hash
from arcloop.text.words import fold, split_words

# These three are part of the format: stored weights mean nothing under other values.
_N_ROWS = 16384  # into which features are hashed
_MAX_WORDS = 40  # of a phrase; what follows them is not read
_EVERYWHERE = [f"#{index}" for index in range(8)]  # in every phrase, they serve as the intercept

# From a decision value to the chance of being right: Platt scaling, fitted on held-out documents.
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


class DenseCoder:
    """It has a column of weights for each of a part's `values`."""

    def __init__(self, values: Sequence[Sequence[str]], weights: Mapping[str, Tensor]) -> None:
        self.values, self.parts = values, [weights[f"coder.parts.{part}"] for part in range(len(values))]

    def coded(self, document: Document, labels: Collection[str]) -> Document:
        """The document with a scored code on each mention of these labels that has none."""
        wanted = [mention for mention in document.mentions if mention.label in labels and not mention.code]
        codes = self.codes([document.text_of(mention) for mention in wanted]) if wanted else []
        return document.with_mentions(dict(zip(wanted, map(with_code, wanted, codes), strict=True)))

    def codes(self, phrases: Sequence[str]) -> list[Coded]:
        """Each phrase's code, which is as sure as its least sure part."""
        rows = [_rows(_plain(phrase)) for phrase in phrases]
        sizes = torch.tensor([len(own) for own in rows])
        flat = torch.from_numpy(np.concatenate(rows))
        sums = [nn.functional.embedding_bag(flat, part, sizes.cumsum(0) - sizes, mode="sum") for part in self.parts]
        chosen = [
            [own[best] for best in scores.argmax(1).tolist()] for own, scores in zip(self.values, sums, strict=True)
        ]
        codes = ["".join(parts) if parts[0].isdigit() else parts[0] for parts in zip(*chosen, strict=True)]
        decisions = torch.stack([scores.amax(1) for scores in sums]).amin(0) / sizes.sqrt() - 1
        return list(map(Coded, codes, torch.sigmoid(_SLOPE * decisions + _SHIFT).tolist()))
