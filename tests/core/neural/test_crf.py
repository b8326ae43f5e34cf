from itertools import product

import pytest
import torch

from arcloop.neural.crf import Crf
from arcloop.neural.joint.pieces import FLOOR, Piece, allowed_transitions, likely_pieces


def test_loss_gradients_and_viterbi_agree_with_pytorch_crf():
    torch.manual_seed(0)
    crf, lengths = Crf(torch.ones(6, 6, dtype=torch.bool)), torch.tensor([40, 9, 1])
    emissions, tags = (4 * torch.randn(3, 40, 6)).requires_grad_(), torch.randint(6, (3, 40))
    mask = torch.arange(40) < lengths[:, None]
    ours, theirs = crf.loss(emissions, tags, lengths), -crf(emissions, tags, mask)
    torch.testing.assert_close(ours, theirs)
    inputs = [emissions, *crf.parameters()]
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs), atol=1e-3, rtol=1e-3
    )
    assert crf.viterbi(emissions, lengths) == crf.decode(emissions, mask)


def test_span_probabilities_equal_a_sum_over_all_paths():
    torch.manual_seed(1)
    crf, emissions, length = Crf(allowed_transitions(1)), torch.randn(1, 7, 5), 5
    paths = torch.tensor(list(product(range(5), repeat=length)))
    scores, transitions = crf.potentials(emissions[:, :length], torch.tensor([length]))
    weights = (scores[0, torch.arange(length), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)).softmax(
        0
    )
    expected = {}
    for first in range(length):
        for last in range(first + 1, length + 1):
            tags = torch.tensor([4] if last - first == 1 else [1, *[2] * (last - first - 2), 3])
            expected[Piece(first, last, 0, 0)] = weights[(paths[:, first:last] == tags).all(1)].sum().item()
    found = {piece: p for _, piece, p in likely_pieces(crf.posterior(emissions, torch.tensor([length])), 0)}
    assert found == pytest.approx({piece: p for piece, p in expected.items() if p >= FLOOR}, abs=1e-5)
