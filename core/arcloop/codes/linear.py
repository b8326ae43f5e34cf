"""A logistic regression whose size does not grow with features times classes.

It has a weight only for a feature and a class that were seen together. Every other class scores zero, so an example
made of unknown features gives every class the same small chance.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_MAX_CLASSES_PER_FEATURE = 16  # its commonest; this bounds the cost of a word that half the terms hold
_N_EPOCHS, _N_BATCHES = 10, 64
_RATE = 0.5  # of Adagrad
_SHRINKAGE = 0.1  # the L2 penalty on each weight, against a loss that is summed over the examples


class Linear(NamedTuple):
    """One row for each weight, sorted by feature."""

    features: Hashes
    classes: NDArray[np.int32]
    weights: NDArray[np.float32]

    @classmethod
    def empty(cls) -> "Linear":
        """One without weights, to which all classes are alike."""
        return cls(np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.float32))

    def bounds(self, features: Hashes) -> NDArray[np.intp]:
        """(2, features): where each feature's rows start and end."""
        return np.stack([np.searchsorted(self.features, features, side) for side in ("left", "right")])

    def chances(self, features: Hashes, n_classes: int) -> NDArray[np.float64]:
        """The probability of each class."""
        rows = _ranges(*self.bounds(features))
        logits = np.bincount(self.classes[rows], self.weights[rows], n_classes)
        odds: NDArray[np.float64] = np.exp(logits - logits.max())
        return odds / float(odds.sum())


def _ranges(starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.intp]:
    """range(start, end) for each pair, one after another."""
    sizes = ends - starts
    return np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())


def fit_linear(examples: Sequence[Hashes], classes: Sequence[int], counts: Sequence[int], n_classes: int) -> Linear:
    """Fit by Adagrad. An example that was seen more often weighs a little more."""
    model, n_uses = _blank(examples, classes)
    wanted, importance = np.array(classes), 1 + np.log(counts)
    bounds = [model.bounds(example) for example in examples]
    n_rows = np.array([(ends - starts).sum() for starts, ends in bounds])
    squares = np.full(len(model.weights), 1e-2)
    for epoch in range(_N_EPOCHS):
        for batch in _batches(examples, epoch):
            rows = _ranges(*np.concatenate([bounds[index] for index in batch], 1))
            owners = np.repeat(np.arange(len(batch)), n_rows[batch])
            errors = _errors(model, rows, owners, wanted[batch], n_classes) * importance[batch][owners]
            # The penalty is shared out among the examples that use a weight, so that a step touches no others.
            slopes = errors + _SHRINKAGE * model.weights[rows] / n_uses[rows]
            touched, places = np.unique(rows, return_inverse=True)
            gradient = np.bincount(places, slopes)
            squares[touched] += gradient**2
            model.weights[touched] -= _RATE * gradient / np.sqrt(squares[touched])
    return model


def _batches(examples: Sequence[Hashes], epoch: int) -> list[NDArray[np.intp]]:
    """Shuffled by each example's own hash, so that one example more leaves the others in their order."""
    draws = np.array(
        [blake2b(example.tobytes(), digest_size=1, salt=bytes([epoch])).digest()[0] for example in examples]
    )
    return [batch for draw in range(_N_BATCHES) if len(batch := np.flatnonzero(draws % _N_BATCHES == draw))]


def _blank(examples: Sequence[Hashes], classes: Sequence[int]) -> tuple[Linear, NDArray[np.intp]]:
    """The model with all its weights at zero, and for each the number of examples that have its feature."""
    seen = np.concatenate(examples).astype(np.uint64) << 32 | np.repeat(classes, list(map(len, examples))).astype("u8")
    pairs, n_together = np.unique(seen, return_counts=True)
    order = np.lexsort((-n_together, pairs >> 32))
    features, paired = (pairs[order] >> 32).astype(np.uint32), pairs[order].astype(np.int32)
    first_row = np.searchsorted(features, features)
    n_uses = np.bincount(first_row, n_together[order]).astype(np.intp)[first_row]
    kept = np.arange(len(features)) - first_row < _MAX_CLASSES_PER_FEATURE
    return Linear(features[kept], paired[kept], np.zeros(kept.sum(), np.float32)), n_uses[kept]


def _errors(
    model: Linear, rows: NDArray[np.intp], owners: NDArray[np.intp], wanted: NDArray[np.intp], n_classes: int
) -> NDArray[np.float64]:
    """For each row in use by an example, its owner: the chance that it gives the row's class, less one if right."""
    cells, places = np.unique(owners * n_classes + model.classes[rows], return_inverse=True)
    owner, candidate = np.divmod(cells, n_classes)
    odds = np.exp(np.bincount(places, model.weights[rows]).clip(max=500))  # 64 bits hold e ** 700
    totals = np.bincount(owner, odds - 1) + n_classes  # a class that no row names has odds of one
    errors: NDArray[np.float64] = odds / totals[owner] - (candidate == wanted[owner])
    return errors[places]
