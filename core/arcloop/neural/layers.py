"""Small layers that several networks use."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


def pad(flat: Tensor, lengths: Tensor) -> Tensor:
    """(sum of lengths, width) to (rows, longest, width). The padding holds arbitrary rows."""
    if len(lengths) == 1:
        return flat[None]
    places = (lengths.cumsum(0) - lengths)[:, None] + torch.arange(int(lengths.max()))
    chosen = flat.index_select(0, places.clamp(max=len(flat) - 1).flatten().to(flat.device))
    return chosen.view(*places.shape, *flat.shape[1:])


def unpad(padded: Tensor, lengths: Tensor) -> Tensor:
    if len(lengths) == 1:
        return padded[0, : int(lengths)]
    inside = torch.arange(padded.shape[1])[None] < lengths[:, None]
    return padded.flatten(0, 1).index_select(0, inside.flatten().nonzero()[:, 0].to(padded.device))


def pool(states: Tensor, ranges: Sequence[tuple[int, int]]) -> Tensor:
    """(words, width) to (ranges, width) means; an empty half-open range gives zeros."""
    starts, ends = np.array(ranges, dtype=np.int64).reshape(-1, 2).T
    sizes = np.maximum(ends - starts, 0)
    offsets = sizes.cumsum() - sizes
    places = np.arange(sizes.sum()) + np.repeat(starts - offsets, sizes)
    indices, bounds = (torch.from_numpy(array).to(states.device) for array in (places, offsets))
    return functional.embedding_bag(indices, states.float(), bounds, mode="mean")


class Dropout(nn.Module):
    """For (rows, positions, width). torch's own draws its mask several times more slowly on a CPU."""

    def __init__(self, rate: float, *, shared: bool) -> None:
        super().__init__()
        self.rate, self.shared = rate, shared

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return inputs
        shape = (len(inputs), 1, inputs.shape[2]) if self.shared else inputs.shape
        return inputs * ((torch.rand(shape, device=inputs.device) >= self.rate) / (1 - self.rate))


class BiLstm(nn.Module):
    """Two one-way LSTMs, so that padding never leaks in.

    A packed sequence would do that too, but takes the CPU off its fused LSTM kernel.
    """

    def __init__(self, input_width: int, hidden_width: int, recurrent_dropout: float = 0.0) -> None:
        super().__init__()
        self.recurrent_dropout = recurrent_dropout
        self.rightward = nn.LSTM(input_width, hidden_width, batch_first=True)
        self.leftward = nn.LSTM(input_width, hidden_width, batch_first=True)
        self._int8: Callable[[Tensor, Tensor], Tensor] | None = None

    def quantise(self) -> None:
        """Answer from an 8-bit copy of the present weights, on the CPU and until the next training."""
        from arcloop.neural.int8 import Int8Lstm  # a job that only trains never needs ONNX Runtime

        self._int8 = Int8Lstm(self.rightward, self.leftward)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """(rows, positions, input_width) to (rows, positions, 2 * hidden_width)."""
        if self.training:
            self._int8 = None
        elif self._int8 and inputs.is_cpu:
            return self._int8(inputs, lengths)
        n_rows, n_places, _ = inputs.shape
        places = torch.arange(n_places)[None]
        mirror = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
        order = (mirror + n_places * torch.arange(n_rows)[:, None]).flatten().to(inputs.device)

        def mirrored(tensor: Tensor) -> Tensor:
            return tensor.reshape(n_rows * n_places, -1).index_select(0, order).view(n_rows, n_places, -1)

        with torch.autocast(inputs.device.type, enabled=False):
            inputs = inputs.float()
            return torch.cat(
                [self._run(self.rightward, inputs), mirrored(self._run(self.leftward, mirrored(inputs)))], 2
            )

    def _run(self, lstm: nn.LSTM, inputs: Tensor) -> Tensor:
        if self.training and (rate := self.recurrent_dropout):
            whole = lstm.get_parameter("weight_hh_l0")
            dropped = whole * ((torch.rand_like(whole) >= rate) / (1 - rate))
            states: Tensor = torch.func.functional_call(lstm, {"weight_hh_l0": dropped}, inputs)[0]
        else:
            states = lstm(inputs)[0]
        return states
