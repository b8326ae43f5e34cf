"""A linear-chain CRF on pytorch-crf's parameters, with forward-backward in NumPy.

pytorch-crf spends a dozen autograd calls per word, as much as the whole light encoder. The
gradient of the partition function is just the marginals, which also give each span its
probability, so one pass here serves both. Tests hold the results to pytorch-crf's own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torchcrf
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[np.float64]
FORBIDDEN = -40.0
_LEAST = -200.0  # of an emission below the best, so that no product underflows


class Posterior(NamedTuple):
    """P(tag j at t + 1 | tag i at t) = steps[i, j] * ahead[t + 1, j] / (steps[i] @ ahead[t + 1])."""

    marginals: Array  # (batch, words, tags)
    ahead: Array  # (batch, words, tags): emission times backward message, up to a factor
    behind: Array  # (batch, words, tags): the forward message, summing to one
    steps: Array  # (tags, tags)
    log_partition: Array  # (batch,)


def _forward_backward(chains: Sequence[tuple[Tensor, Tensor]], lengths: Tensor) -> list[Posterior]:
    """For several (scores, transitions) of one shape, since the loop over words is most of the cost."""
    scores, transitions = (torch.stack(part).detach().float().cpu() for part in zip(*chains, strict=True))
    n_chains, n_rows, n_words, n_tags = scores.shape
    peaks = scores.amax(3, keepdim=True)
    emitted = (scores - peaks).clamp_(min=_LEAST).double().exp_().numpy()
    steps = transitions.double().exp().numpy()
    sizes, rows, places = lengths.numpy()[:, None], np.arange(n_rows)[:, None], np.arange(n_words)[None]
    inside = places < sizes
    mirror = np.where(inside, sizes - 1 - places, places)
    # The backward pass is a forward pass over the mirrored row, so both share one loop.
    messages = np.empty((n_words, 2, n_chains, n_rows, n_tags))
    messages[:, 0], messages[:, 1] = emitted.transpose(2, 0, 1, 3), emitted[:, rows, mirror].transpose(2, 0, 1, 3)
    matrices, ones = np.stack([steps, steps.transpose(0, 2, 1)]), np.ones(n_tags)
    scales = np.empty((n_words, 2 * n_chains * n_rows))
    previous = None
    for message, flat, scale in zip(messages, messages.reshape(n_words, -1, n_tags), scales, strict=True):
        if previous is not None:
            message *= previous @ matrices
        flat /= np.dot(flat, ones, out=scale)[:, None]
        previous = message
    behind = messages[:, 0].transpose(1, 2, 0, 3)
    ahead = messages[:, 1].transpose(1, 2, 0, 3)[:, rows, mirror]
    marginals = ahead / emitted
    marginals *= behind
    marginals *= (inside / (marginals @ ones))[..., None]
    sums = np.log(scales.reshape(n_words, 2, n_chains, n_rows)[:, 0].transpose(1, 2, 0)) + peaks[..., 0].numpy()
    return list(map(Posterior, marginals, ahead, behind, steps, (sums * inside).sum(2)))


def posteriors(layers: Sequence[tuple["Crf", Tensor]], lengths: Tensor) -> list[Posterior]:
    """Of several CRFs with the same tags, each with its emissions for the same texts."""
    return _forward_backward([crf.potentials(emissions, lengths) for crf, emissions in layers], lengths)


class Crf(torchcrf.CRF):  # type: ignore[misc]
    """Emissions are (batch, words, tags), padded on the right; every row has at least one word."""

    allowed: Tensor

    def __init__(self, allowed: Tensor) -> None:
        """`allowed` is (tags, tags). Tag 0 is "outside", which a text follows and precedes."""
        super().__init__(len(allowed), batch_first=True)
        self.register_buffer("allowed", allowed, persistent=False)

    def potentials(self, emissions: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The emissions with the start and end scores added, and the transitions."""
        places = torch.arange(emissions.shape[1], device=emissions.device)[None, :, None]
        first = self.start_transitions.masked_fill(~self.allowed[0], FORBIDDEN)
        last = self.end_transitions.masked_fill(~self.allowed[:, 0], FORBIDDEN)
        ends = lengths.to(emissions.device)[:, None, None] - 1
        scores = emissions.float() + (places == 0) * first + (places == ends) * last
        return scores, self.transitions.masked_fill(~self.allowed, FORBIDDEN)

    def posterior(self, emissions: Tensor, lengths: Tensor) -> Posterior:
        return posteriors([(self, emissions)], lengths)[0]

    def loss(self, emissions: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        """The negative log-likelihood, summed over the batch."""
        scores, transitions = self.potentials(emissions, lengths)
        (posterior,) = _forward_backward([(scores, transitions)], lengths)
        inside = torch.arange(scores.shape[1])[None] < lengths[:, None]
        follows = inside[:, 1:].numpy()
        before, after = posterior.behind[:, :-1][follows], posterior.ahead[:, 1:][follows]
        weights = 1 / ((before @ posterior.steps) * after).sum(1, keepdims=True)
        pairs = ((before * weights).T @ after) * posterior.steps
        expected = (scores * scores.new_tensor(posterior.marginals)).sum()
        expected = expected + (transitions * scores.new_tensor(pairs)).sum()
        inside, tags = inside.to(scores.device), tags.to(scores.device)
        gold = (scores.gather(2, tags[..., None])[..., 0] * inside).sum()
        gold = gold + (transitions[tags[:, :-1], tags[:, 1:]] * inside[:, 1:]).sum()
        return expected - expected.detach() + float(posterior.log_partition.sum()) - gold

    def viterbi(self, emissions: Tensor, lengths: Tensor) -> list[list[int]]:
        """The best tags of every row, found for the whole batch at once on its own device."""
        scores, transitions = self.potentials(emissions, lengths)
        active = torch.arange(scores.shape[1], device=scores.device)[:, None] < lengths.to(scores.device)
        stay = torch.arange(scores.shape[2], device=scores.device)
        best, pointers = scores[:, 0], []
        for place in range(1, scores.shape[1]):
            reached, origin = (best[:, :, None] + transitions).max(1)
            best = torch.where(active[place, :, None], reached + scores[:, place], best)
            pointers.append(torch.where(active[place, :, None], origin, stay))
        path = [best.argmax(1, keepdim=True)]
        for origin in reversed(pointers):
            path.append(origin.gather(1, path[-1]))
        rows = torch.cat(path[::-1], 1).tolist()
        return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]
