"""The coder: each part of a mention's code, from its spelling and its context."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arcloop.neural.config import Schema
from arcloop.neural.layers import pool
from arcloop.neural.light import fold, stable_hash

_N_ROWS, _WIDTH = 8192, 96


@lru_cache(maxsize=1 << 14)
def _features(forms: tuple[str, ...]) -> bytes:
    words = [fold(form) for form in forms]
    keys = [f"={' '.join(words)}", *words, *(f"{a[:6]} {b[:6]}" for a, b in pairwise(words))]
    keys += [f"~{f'<{word}>'[start : start + 5]}" for word in words for start in range(len(word) - 2)]
    return b"".join(map(stable_hash, keys))


class Coder(nn.Module):
    def __init__(self, input_width: int, schema: Schema) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(_N_ROWS, _WIDTH, mode="sum")
        nn.init.normal_(self.table.weight, std=0.01)
        self.context = nn.Linear(2 * input_width, _WIDTH)
        self.parts = nn.ModuleList(nn.Linear(2 * _WIDTH, len(values)) for values in schema.code_parts)

    def forward(self, states: Tensor, forms: Sequence[str], ranges: Sequence[tuple[int, int]]) -> list[Tensor]:
        """For each part of the code, (mentions, values) logits."""
        hashes = [_features(tuple(forms[first : min(last, first + 40)])) for first, last in ranges]
        sizes = torch.tensor([len(data) // 4 for data in hashes])
        rows = torch.from_numpy((np.frombuffer(b"".join(hashes), dtype="<u4") % _N_ROWS).astype(np.int64))
        # Rare codes are seen once or twice, so the table's rows get a long lever.
        weights = functional.dropout((4 * sizes**-0.5).repeat_interleave(sizes), 0.25, self.training)
        spelling = self.table(*(tensor.to(states.device) for tensor in (rows, sizes.cumsum(0) - sizes, weights)))
        context = torch.tanh(self.context(torch.cat([pool(states, ranges), pool(states, ranges, "max")], 1)))
        hidden = functional.dropout(torch.cat([spelling, context], 1), 0.2, self.training)
        return [part(hidden).float() for part in self.parts]
