"""Linear-chain CRFs, on pytorch-crf.

`SentenceCrf` lets pytorch-crf do the work, as the papers' taggers did. It spends a dozen autograd calls on each word,
which is bearable for a sentence. On a passage of hundreds of words it costs a CPU as much as the whole light encoder,
and keeps a GPU waiting for thousands of tiny kernels (benchmarks/gpu.py times both). It also gives no marginals,
from which each span's probability comes. So joint members use the passes below, and tests hold them to pytorch-crf.
"""

import copy
import operator
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
import torchcrf
from torch import Tensor

from arcloop.neural.batches import Rows

FORBIDDEN = -40.0
_LEAST = -200.0  # of an emission below the best, so that no product underflows in 64 bits
_RESCALE_EVERY = 4  # words; each shrinks a message by at most exp(FORBIDDEN), so 64 bits bear that
_WORTH_JOINING = 128  # numbers per word; up to this, one product with many zeros beats several small ones
_WORTH_A_GPU = 1024  # numbers per word; for fewer, NumPy's loop is the faster one


class Crf(torchcrf.CRF):  # type: ignore[misc]
    """Emissions are (rows, words, tags), padded on the right; every row has at least one word."""

    allowed: Tensor

    def __init__(self, allowed: Tensor) -> None:
        """`allowed` is (tags, tags). Tag 0 is "outside", which a text follows and precedes."""
        super().__init__(len(allowed), batch_first=True)
        self.register_buffer("allowed", allowed, persistent=False)

    def potentials(self, emissions: Tensor, rows: Rows) -> tuple[Tensor, Tensor]:
        """The emissions with the start and end scores added, and the transitions."""
        places = torch.arange(emissions.shape[1], device=emissions.device)[None, :, None]
        first = self.start_transitions.masked_fill(~self.allowed[0], FORBIDDEN)
        last = self.end_transitions.masked_fill(~self.allowed[:, 0], FORBIDDEN)
        scores = emissions.float() + (places == 0) * first + (places == rows.sizes[:, None, None] - 1) * last
        return scores, self.transitions.masked_fill(~self.allowed, FORBIDDEN)


class SentenceCrf(Crf):
    """pytorch-crf's own loss and Viterbi search, kept to the allowed transitions."""

    def _forbid(self) -> None:
        self.start_transitions.data.masked_fill_(~self.allowed[0], FORBIDDEN)
        self.end_transitions.data.masked_fill_(~self.allowed[:, 0], FORBIDDEN)
        self.transitions.data.masked_fill_(~self.allowed, FORBIDDEN)

    def loss(self, emissions: Tensor, tags: Tensor, rows: Rows) -> Tensor:
        """The negative log-likelihood, summed over the rows."""
        if not emissions.is_cpu:  # pytorch-crf would send a GPU a tensor for every word
            return chain_loss([(self, emissions)], tags[None], rows)
        self._forbid()
        likelihood: Tensor = self(emissions.float(), tags, rows.inside())
        return -likelihood

    def viterbi(self, emissions: Tensor, rows: Rows) -> list[list[int]]:
        """The best tags of every row. Found on the host, since pytorch-crf reads them back one by one."""
        self._forbid()
        on_host = self if emissions.is_cpu else copy.deepcopy(self).cpu()
        paths: list[list[int]] = on_host.decode(emissions.float().cpu(), rows.inside().cpu())
        return paths


Chains = Sequence[tuple[Crf, Tensor]]  # CRFs with the same tags, each with its emissions for the same rows


class Posterior(NamedTuple):
    """P(tag j at t + 1 | tag i at t) = steps[i, j] * ahead[t + 1, j] / (steps[i] @ ahead[t + 1])."""

    marginals: np.ndarray  # (rows, words, tags)
    ahead: np.ndarray  # (rows, words, tags): emission times backward message, up to a factor
    steps: np.ndarray  # (tags, tags)


class _Messages(NamedTuple):
    """As `Posterior`, for all the chains."""

    marginals: Tensor
    ahead: Tensor
    behind: Tensor  # the forward message, up to a factor
    steps: Tensor
    scales: Tensor  # (chains, rows, words): what the forward message was divided by there
    peaks: Tensor  # (chains, rows, words): what was taken from the scores there

    def log_partition(self, rows: Rows) -> Tensor:
        """Summed over the chains and rows."""
        at_the_end = self.behind[:, torch.arange(len(rows.sizes)), rows.sizes - 1].sum(2)
        return ((self.scales.log() + self.peaks) * rows.inside()).sum() + at_the_end.log().sum()


def _stacked(chains: Chains, rows: Rows) -> tuple[Tensor, Tensor]:
    """Scores (chains, rows, words, tags) and transitions (chains, tags, tags): all chains share each pass."""
    scores, transitions = zip(*(crf.potentials(emissions, rows) for crf, emissions in chains), strict=True)
    return torch.stack(scores), torch.stack(transitions)


def _pass_messages(messages: Any, matrices: Any, ones: Any, scales: Any) -> None:
    """Turn each word's emissions into its message, in place. Takes NumPy's arrays or torch's tensors.

    Every few words the messages are divided by their sums, which go into `scales`.
    """
    previous, product = None, np.dot if messages.ndim == 2 else operator.matmul  # dot costs half as much to call
    for place, message in enumerate(messages):
        if previous is not None:
            message *= product(previous, matrices)
        if place % _RESCALE_EVERY == 0:
            scales[place] = sums = product(message, ones)
            message /= sums
        previous = message


def _forward_backward(scores: Tensor, transitions: Tensor, rows: Rows) -> _Messages:
    n_chains, n_rows, n_words, n_tags = scores.shape
    peaks = scores.amax(3, keepdim=True)
    emitted = (scores - peaks).clamp_(min=_LEAST).double().exp_()
    steps, inside = transitions.double().exp(), rows.inside()
    mirror = rows.mirror()[None, :, :, None].expand(scores.shape)
    # The backward pass is a forward pass over the mirrored row, so both share one loop.
    messages = torch.stack([emitted.permute(2, 0, 1, 3), emitted.gather(2, mirror).permute(2, 0, 1, 3)], 1).contiguous()
    both_ways = torch.stack([steps, steps.mT])
    if scores.is_cpu and n_rows == 1 and messages[0].numel() <= _WORTH_JOINING:
        scales = torch.ones_like(messages)
        joined, ones = (torch.block_diag(*each.flatten(0, 1)) for each in (both_ways, torch.ones_like(both_ways)))
        operands = messages.view(n_words, -1), joined, ones, scales.view(n_words, -1)
    else:
        scales = emitted.new_ones(n_words, 2, n_chains, n_rows, 1)
        operands = messages, both_ways, emitted.new_ones(n_tags, 1), scales
    _pass_messages(*(tensor.numpy() if tensor.is_cpu else tensor for tensor in operands))
    behind, ahead = messages[:, 0].permute(1, 2, 0, 3), messages[:, 1].permute(1, 2, 0, 3).gather(2, mirror)
    marginals = (ahead / emitted).mul_(behind)
    marginals *= (inside / marginals.sum(3))[..., None]
    return _Messages(marginals, ahead, behind, steps, scales[:, 0, :, :, 0].permute(1, 2, 0), peaks[..., 0])


def posteriors(chains: Chains, rows: Rows) -> list[Posterior]:
    """Each chain's tag probabilities, on the host."""
    scores, transitions = (tensor.detach() for tensor in _stacked(chains, rows))
    if not scores.is_cuda or scores[:, :, 0].numel() < _WORTH_A_GPU:  # MPS has no 64-bit numbers
        scores, transitions, rows = scores.cpu(), transitions.cpu(), rows._replace(sizes=rows.sizes.cpu())
    found = _forward_backward(scores, transitions, rows)
    marginals = found.marginals if scores.is_cpu else found.marginals.float()
    return list(map(Posterior, *(tensor.cpu().numpy() for tensor in (marginals, found.ahead, found.steps))))


class _LogPartitionOnHost(torch.autograd.Function):
    """The log partition function's gradient is the expected count of each tag and of each pair of tags.

    Forward-backward gives those directly, so autograd need not record the loop over words.
    """

    @staticmethod
    def forward(context: Any, scores: Tensor, transitions: Tensor, rows: Rows) -> Tensor:
        found = _forward_backward(scores.detach(), transitions.detach(), rows)
        follows = rows.inside()[:, 1:]
        before, after = found.behind[:, :, :-1][:, follows], found.ahead[:, :, 1:][:, follows]
        before /= ((before @ found.steps) * after).sum(2, keepdim=True)
        context.save_for_backward(found.marginals.float(), ((before.mT @ after) * found.steps).float())
        return found.log_partition(rows).float()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        tag_counts, pair_counts = context.saved_tensors
        return gradient * tag_counts, gradient * pair_counts, None


def log_partition_by_halves(scores: Tensor, transitions: Tensor, rows: Rows) -> Tensor:
    """The summed log partition function, in a number of operations that grows with the logarithm of the length.

    Each word is a (tags, tags) matrix, and the function is their product. Neighbours are multiplied pair by pair,
    which halves their number. That is more arithmetic than a loop over the words, and far less waiting on a GPU.
    """
    n_tags, inside = scores.shape[3], rows.inside()
    peaks = scores.detach().amax(3, keepdim=True)
    shifted = scores - peaks
    # Raised to the floor without losing the gradient, so that 32 bits hold every product.
    emitted = (shifted + (FORBIDDEN - shifted.detach()).clamp(min=0)).exp()
    total = (peaks[..., 0] * inside).sum()
    message, identity = emitted[:, :, :1], torch.eye(n_tags, device=scores.device)
    matrices = transitions.exp()[:, None, None] * emitted[:, :, 1:, None, :]
    matrices = torch.where(inside[:, 1:, None, None], matrices, identity)
    while n_left := matrices.shape[2]:
        if n_left % 2:
            first, matrices = matrices.split([1, n_left - 1], 2)
            message, logarithm = _rescaled(message @ first[:, :, 0])
        else:
            matrices, logarithm = _rescaled(torch.matmul(*matrices.unflatten(2, (-1, 2)).unbind(3)))
        total = total + logarithm
    return total + message.sum(3).log().sum()


def _rescaled(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """Each matrix divided by its largest entry, and the sum of those entries' logarithms."""
    largest = matrices.detach().amax((-2, -1), keepdim=True).clamp(min=1e-30)
    return matrices / largest, largest.log().sum()


def _log_partition(scores: Tensor, transitions: Tensor, rows: Rows) -> Tensor:
    method = _LogPartitionOnHost.apply if scores.is_cpu else log_partition_by_halves
    with torch.autocast(scores.device.type, enabled=False):
        total: Tensor = method(scores, transitions, rows)
    return total


def chain_loss(chains: Chains, tags: Tensor, rows: Rows) -> Tensor:
    """The summed negative log-likelihood of (chains, rows, words) tags. Nothing leaves the emissions' device."""
    scores, transitions = _stacked(chains, rows)
    inside, pairs = rows.inside(), tags[..., :-1] * scores.shape[3] + tags[..., 1:]
    gold = (scores.gather(3, tags[..., None])[..., 0] * inside).sum()
    gold = gold + (transitions.flatten(1).gather(1, pairs.flatten(1)).view(pairs.shape) * inside[:, 1:]).sum()
    return _log_partition(scores, transitions, rows) - gold


def soft_chain_loss(chains: Chains, teachers: Sequence[Chains], rows: Rows, temperature: float) -> Tensor:
    """The cross-entropy over all tag sequences, from the teachers' mean distribution to that of `chains`.

    All scores are first divided by the temperature. The sum over sequences needs only each teacher's expected counts.
    """
    taught = [(part.detach() / temperature).requires_grad_() for part in _stacked([*chain(*teachers)], rows)]
    counts = torch.autograd.grad(_log_partition(taught[0], taught[1], rows), taught)
    tag_counts, pair_counts = (each.unflatten(0, (len(teachers), -1)).mean(0) for each in counts)
    scores, transitions = (part / temperature for part in _stacked(chains, rows))
    expected: Tensor = (tag_counts * scores).sum() + (pair_counts * transitions).sum()
    return _log_partition(scores, transitions, rows) - expected
