"""The pair scorer: every nearby pair of pieces, scored from one reading of the text."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.models.config import NetworkConfig, Schema
from arcloop.neural.joint.candidates import N_CLUES, N_RANGES, CandidatePairs
from arcloop.neural.joint.pieces import N_LAYERS
from arcloop.neural.layers import BiLstm, Dropout, gelu

_MAX_DISTANCE = 20
_WIDTH = 192
_CPU_BLOCK = 1024  # cells at a time, which stay in the cache however long the text is


class PairScorer(nn.Module):
    """Describes each piece, reads the pieces in order, and then scores each candidate pair."""

    def __init__(self, input_width: int, schema: Schema, config: NetworkConfig) -> None:
        super().__init__()
        width, self.label_lead = config.pair_width, config.label_lead
        self.describe = nn.Linear(N_RANGES * input_width, _WIDTH)
        self.kinds = nn.Embedding((len(schema.mention_labels) + 1) * N_LAYERS, _WIDTH)
        nn.init.normal_(self.kinds.weight, std=0.1 * self.label_lead)
        self.context = BiLstm(_WIDTH, _WIDTH // 2)
        self.ends = nn.Linear(2 * _WIDTH, 6 * width)
        self.distances = nn.Embedding(2 * _MAX_DISTANCE + 1, 2 * width)
        nn.init.normal_(self.distances.weight, std=0.1)
        self.clues = nn.Linear(N_CLUES + width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        # An anaphor tends to take a run of neighbouring antecedents, and those that the anaphor
        # before it left, so each cell looks at the cells around it.
        self.neighbours = nn.ModuleList(nn.Linear(9 * width, width) for _ in range(2))
        self.output = nn.Linear(width, 2 + len(schema.relation_labels))
        self.dropout = Dropout(config.dropout * 0.7, shared=config.shared_dropout)

    def forward(self, states: Tensor, candidates: CandidatePairs) -> tuple[Tensor, Tensor]:
        """From (words, width) states, two sets of logits.

        How far back, less one, the piece is that each one continues: (pieces, reach).
        Each cell's relation, 0 being none: (cells, 1 + labels).
        """
        block = _CPU_BLOCK if states.is_cpu and not self.training else len(candidates.sources)
        pooled = candidates.ranges.means(states).view(candidates.rows.total, -1)
        described = self.describe(pooled) / self.label_lead + self.kinds(candidates.kinds)
        pieces = self.dropout(candidates.rows.pad(gelu(described)))
        pieces = torch.cat([pieces, self.dropout(self.context(pieces, candidates.rows))], 2)
        ends = [half.contiguous() for half in self.ends(candidates.rows.unpad(pieces)).chunk(2, 1)]
        blocks = zip(
            *(tensor.split(block) for tensor in (candidates.sources, candidates.targets, candidates.clues)), strict=True
        )
        cells = torch.cat([self._cells(ends, *each) for each in blocks])
        for layer in self.neighbours:
            seen = functional.pad(gelu(cells), (0, 0, 0, 1))  # a row of zeros answers for "no cell"
            gathered = (
                seen.index_select(0, near.flatten()).view(len(near), -1) for near in candidates.around.split(block)
            )
            cells = cells + torch.cat(list(map(layer, gathered)))
        logits = self.output(gelu(cells)).float()
        continues = functional.pad(logits[:, 0], (0, 1), value=-1e4)
        return continues.index_select(0, candidates.earlier.flatten()).view(candidates.earlier.shape), logits[:, 1:]

    def _cells(self, ends: Sequence[Tensor], sources: Tensor, targets: Tensor, clues: Tensor) -> Tensor:
        source, target = ends[0].index_select(0, sources), ends[1].index_select(0, targets)
        width = self.narrow.in_features
        distances = self.distances((targets - sources).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE)
        clues = self.clues(torch.cat([clues, source[:, width:] * target[:, width:]], 1))
        cells: Tensor = self.narrow(gelu(source[:, :width] + target[:, :width] + distances + clues))
        return cells
