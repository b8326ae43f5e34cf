from itertools import product

import pytest
import torch

from arcloop.neural.batches import Rows
from arcloop.neural.crf import Crf, SentenceCrf, chain_loss, log_partition_by_halves, posteriors, soft_chain_loss
from arcloop.neural.joint.pieces import FLOOR, Piece, allowed_transitions, likely_pieces


@pytest.mark.parametrize("lengths", [[40, 9, 1], [1], [2, 33]])
def test_loss_and_gradients_agree_with_pytorch_crf(lengths):
    torch.manual_seed(0)
    crfs, rows = [Crf(torch.ones(6, 6, dtype=torch.bool)) for _ in range(2)], Rows.of(lengths)
    emissions = (4 * torch.randn(2, len(lengths), rows.longest, 6)).requires_grad_()
    tags = torch.randint(6, emissions.shape[:3])
    ours = chain_loss(list(zip(crfs, emissions, strict=True)), tags, rows)
    theirs = -sum(crf(own, wanted, rows.inside()) for crf, own, wanted in zip(crfs, emissions, tags, strict=True))
    torch.testing.assert_close(ours, theirs)
    inputs = [emissions, *crfs[0].parameters(), *crfs[1].parameters()]
    gradients = (torch.autograd.grad(loss, inputs, materialize_grads=True) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("spread", [0.1, 4, 8])
def test_the_pass_for_gpus_gives_the_same_loss_and_gradients(spread, monkeypatch):
    torch.manual_seed(0)
    crf, rows = Crf(allowed_transitions(3)), Rows.of([301, 64, 2, 1])
    emissions, tags = (spread * torch.randn(4, 301, 13)).requires_grad_(), torch.zeros(1, 4, 301, dtype=torch.long)
    on_host = chain_loss([(crf, emissions)], tags, rows)
    monkeypatch.setattr("arcloop.neural.crf._LogPartitionOnHost.apply", log_partition_by_halves)
    by_halves = chain_loss([(crf, emissions)], tags, rows)
    torch.testing.assert_close(by_halves, on_host, rtol=1e-4, atol=0)
    gradients = (torch.autograd.grad(loss, [emissions, *crf.parameters()]) for loss in (by_halves, on_host))
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-3)


def test_the_soft_loss_equals_a_cross_entropy_over_all_paths():
    torch.manual_seed(0)
    rows, paths = Rows.of([4]), torch.tensor(list(product(range(5), repeat=4)))
    student, *teachers = [(Crf(allowed_transitions(1)), 2 * torch.randn(1, 4, 5)) for _ in range(3)]

    def log_chances(crf, emissions):
        scores, transitions = crf.potentials(emissions, rows)
        totals = scores[0, torch.arange(4), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        return (totals / 2).log_softmax(0)

    wanted = torch.stack([log_chances(*teacher).exp() for teacher in teachers]).mean(0)
    loss = soft_chain_loss([student], [[teacher] for teacher in teachers], rows, temperature=2)
    torch.testing.assert_close(loss, -(wanted * log_chances(*student)).sum())


def test_one_row_gets_the_same_marginals_alone_as_in_a_batch():
    torch.manual_seed(0)
    chains = [(Crf(allowed_transitions(2)), 3 * torch.randn(2, 30, 9)) for _ in range(2)]
    alone = posteriors([(crf, emissions[:1]) for crf, emissions in chains], Rows.of([30]))
    for own, batched in zip(alone, posteriors(chains, Rows.of([30, 30])), strict=True):
        assert own.marginals[0] == pytest.approx(batched.marginals[0])


def test_viterbi_takes_no_forbidden_step():
    torch.manual_seed(0)
    allowed, rows = allowed_transitions(2), Rows.of([30, 4])
    for path in SentenceCrf(allowed).viterbi(3 * torch.randn(2, 30, 9), rows):
        assert any(path) and allowed[[0, *path], [*path, 0]].all()


def test_span_probabilities_equal_a_sum_over_all_paths():
    torch.manual_seed(1)
    crf, emissions, length = Crf(allowed_transitions(1)), torch.randn(2, 7, 5), 5
    paths = torch.tensor(list(product(range(5), repeat=length)))
    scores, transitions = crf.potentials(emissions[:1, :length], Rows.of([length]))
    totals = scores[0, torch.arange(length), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    expected = {}
    for first in range(length):
        for last in range(first + 1, length + 1):
            tags = torch.tensor([4] if last - first == 1 else [1, *[2] * (last - first - 2), 3])
            expected[Piece(first, last, 0, 0)] = totals.softmax(0)[(paths[:, first:last] == tags).all(1)].sum().item()
    [posterior] = posteriors([(crf, emissions)], Rows.of([length, 7]))
    found = {piece: p for row, piece, p in likely_pieces(posterior, 0) if row == 0}
    assert found == pytest.approx({piece: p for piece, p in expected.items() if p >= FLOOR}, abs=1e-5)
