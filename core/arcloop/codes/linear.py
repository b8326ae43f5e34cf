"""A logistic regression whose size does not grow with features times classes.

It has a weight only for a feature and a class that were seen together. Every other class scores zero, so an example
made of unknown features gives every class the same small chance.
"""

import math
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_MAX_CLASSES_PER_FEATURE = 16  # its commonest; this bounds the cost of a word that half the terms hold
_N_EPOCHS, _N_BATCHES = 10, 64
_RATE, _FIRST_SQUARE = 0.5, 0.01  # of Adagrad; the second keeps a small first slope from making a full step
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
        return np.array([self.features.searchsorted(features), self.features.searchsorted(features, "right")])

    def chances(self, features: Hashes, n_classes: int) -> NDArray[np.float64]:
        """The probability of each class."""
        rows = _ranges(*self.bounds(features))
        logits = np.bincount(self.classes[rows], self.weights[rows], n_classes)
        odds: NDArray[np.float64] = np.exp(logits - logits.max())
        return odds / float(odds.sum())


def _ranges(starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.intp]:
    """range(start, end) for each pair, one after another."""
    sizes = ends - starts
    places: NDArray[np.intp] = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return places


class _Example(NamedTuple):
    """An example as rows of the model. Its candidates are the classes that those rows name."""

    bounds: NDArray[np.int32]  # as `Linear.bounds`
    candidates: NDArray[np.uint16]  # for each row, which candidate it speaks for
    is_right: NDArray[np.bool_]  # for each candidate
    importance: float


def fit_linear(examples: Sequence[Hashes], classes: Sequence[int], counts: Sequence[int], n_classes: int) -> Linear:
    """Fit by Adagrad. An example that was seen more often weighs a little more."""
    model, n_uses = _blank(examples, classes)
    prepared = [_prepared(model, *example) for example in zip(examples, classes, counts, strict=True)]
    # The penalty is shared out among the examples that use a weight, so that a step touches no others.
    penalties = _SHRINKAGE / n_uses
    gradient, squares = np.zeros(len(model.weights)), np.full(len(model.weights), _FIRST_SQUARE)
    for places in _batches(examples):
        batch = [prepared[place] for place in places]
        rows = _ranges(*np.concatenate([example.bounds for example in batch], 1))
        weights = model.weights[rows]
        np.add.at(gradient, rows, _errors(batch, weights, n_classes) + penalties[rows] * weights)
        slopes, gradient[rows] = gradient[rows], 0
        squares[rows] = summed = squares[rows] + slopes**2
        model.weights[rows] = weights - _RATE * slopes / np.sqrt(summed)
    return model


def _prepared(model: Linear, features: Hashes, right: int, count: int) -> _Example:
    bounds = model.bounds(features)
    classes, candidates = np.unique(model.classes[_ranges(*bounds)], return_inverse=True)
    return _Example(bounds.astype(np.int32), candidates.astype(np.uint16), classes == right, 1 + math.log(count))


def _batches(examples: Sequence[Hashes]) -> Iterator[NDArray[np.intp]]:
    """Those of every epoch. An example's own hash draws its batch, so one example more leaves the others in order."""
    digests = b"".join(blake2b(example.tobytes(), digest_size=_N_EPOCHS).digest() for example in examples)
    for draws in np.frombuffer(digests, np.uint8).reshape(-1, _N_EPOCHS).T % _N_BATCHES:
        for draw in np.unique(draws):
            yield np.flatnonzero(draws == draw)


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


def _errors(batch: Sequence[_Example], weights: NDArray[np.float32], n_classes: int) -> NDArray[np.float64]:
    """For each row of each example: the chance that the example gives the row's class, less one if that is right."""
    n_candidates = np.array([len(example.is_right) for example in batch])
    offsets = np.repeat(n_candidates.cumsum() - n_candidates, [len(example.candidates) for example in batch])
    candidates = np.concatenate([example.candidates for example in batch]) + offsets
    owners = np.repeat(np.arange(len(batch)), n_candidates)
    odds = np.exp(np.bincount(candidates, weights).clip(max=500))  # 64 bits hold e ** 700
    totals = np.bincount(owners, odds - 1) + n_classes  # a class that no row names has odds of one
    errors: NDArray[np.float64] = odds / totals[owners] - np.concatenate([example.is_right for example in batch])
    errors *= np.array([example.importance for example in batch])[owners]
    result: NDArray[np.float64] = errors[candidates]
    return result
