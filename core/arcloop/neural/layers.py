"""Small layers that several networks use."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from arcloop.neural.batches import Rows

if TYPE_CHECKING:
    from arcloop.neural.int8 import Int8Lstm


def gelu(inputs: Tensor) -> Tensor:
    """For (rows, width), where the number of rows differs from text to text.

    On a CPU, torch hands a contiguous tensor to oneDNN, which compiles a kernel for each new shape. That takes several
    times as long as the arithmetic. A transposed view goes to torch's own kernel.
    """
    return nn.functional.gelu(inputs.mT).mT


class Dropout(nn.Module):
    """For (rows, positions, width). torch's own draws its mask several times more slowly on a CPU."""

    def __init__(self, rate: float, *, shared: bool) -> None:
        super().__init__()
        self.rate, self.shared = rate, shared

    def forward(self, inputs: Tensor) -> Tensor:
        """In training, zero some entries: the same ones at every position of a row, if `shared`."""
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
        self._int8: Int8Lstm | None = None

    def quantise(self) -> None:
        """Answer from an 8-bit copy of the present weights, on the CPU and until the next training."""
        from arcloop.neural.int8 import Int8Lstm  # a job that only trains never needs ONNX Runtime

        self._int8 = Int8Lstm(self.rightward, self.leftward)

    @property
    def is_quantised(self) -> bool:
        """Whether it would answer from that copy now."""
        return self._int8 is not None and not self.training and next(self.parameters()).is_cpu

    def forward(self, inputs: Tensor, rows: Rows, *, one_text: bool = False) -> Tensor:
        """(rows, positions, input_width) to (rows, positions, 2 * hidden_width).

        `one_text` says that the rows are equally long windows of one text, which the 8-bit copy reads faster.
        """
        if self.training:
            self._int8 = None
        elif self._int8 and inputs.is_cpu:
            return self._int8.together(inputs) if one_text else self._int8.one_by_one(inputs, rows.sizes)
        n_rows, n_places, _ = inputs.shape
        order = (rows.mirror() + n_places * torch.arange(n_rows, device=inputs.device)[:, None]).flatten()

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
