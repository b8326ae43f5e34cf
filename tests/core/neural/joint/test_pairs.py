import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from arcloop.models.config import NetworkConfig, Schema
from arcloop.neural.joint.candidates import Passage, candidate_pairs
from arcloop.neural.joint.pairs import PairScorer
from arcloop.neural.joint.pieces import Piece

SCHEMA = Schema(mention_labels=("M",), relation_labels=("r",), reach_back=3, reach_forward=1)


def passage(n_pieces):
    pieces = [Piece(place, place + 1, 1, 0) for place in range(n_pieces)]
    return Passage(forms=["word"] * (n_pieces + 1), pieces=pieces, spellings=["word"] * n_pieces)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 7), min_size=1, max_size=4).filter(lambda counts: max(counts) > 1))
def test_every_pair_within_reach_is_scored_as_if_its_passage_were_alone(counts):
    torch.manual_seed(0)
    scorer, passages = PairScorer(4, SCHEMA, NetworkConfig(pair_width=4)).eval(), list(map(passage, counts))
    candidates, states = candidate_pairs(passages, SCHEMA), [torch.randn(count + 1, 4) for count in counts]
    owners = [index for index, count in enumerate(counts) for _ in range(count)]
    assert list(zip(candidates.sources.tolist(), candidates.targets.tolist(), strict=True)) == [
        (source, target)
        for source, owner in enumerate(owners)
        for target, other in enumerate(owners)
        if owner == other and source != target and -3 <= target - source <= 1
    ]
    alone = [
        scorer(own, candidate_pairs([p], SCHEMA))[1]
        for own, p in zip(states, passages, strict=True)
        if len(p.pieces) > 1
    ]
    torch.testing.assert_close(scorer(torch.cat(states), candidates)[1], torch.cat(alone))
