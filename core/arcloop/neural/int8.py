"""Trained layers in 8-bit integers on ONNX Runtime, for a CPU."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

# ONNX Runtime reports to its maker unless this is set before it starts. Arcloop reads clinical text.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_PEAK = 63  # seven bits: AVX2 adds products in pairs into 16 bits, which eight could overflow
_N_OUTLIERS = 16


def _session(nodes: list[NodeProto], constants: dict[str, np.ndarray]) -> onnxruntime.InferenceSession:
    """For nodes that lead from "inputs" to "states"."""
    inputs, states = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("inputs", "states"))
    graph = helper.make_graph(
        nodes, "layer", inputs, states, [numpy_helper.from_array(v, n) for n, v in constants.items()]
    )
    versions = [helper.make_opsetid("", 14), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena for each of dozens of layers would never shrink
    model = helper.make_model(graph, opset_imports=versions, ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _gates(directions: tuple[nn.LSTM, nn.LSTM], name: str) -> np.ndarray:
    """(2, 4 * hidden, ...), from torch's order of gates (input, forget, cell, output) to ONNX's."""
    stacked = torch.stack([getattr(lstm, f"{name}_l0").detach() for lstm in directions])
    gates = stacked.chunk(4, 1)
    return torch.cat([gates[index] for index in (0, 3, 1, 2)], 1).numpy()


def _lstm_session(directions: tuple[nn.LSTM, nn.LSTM]) -> onnxruntime.InferenceSession:
    constants = {"bias": np.concatenate([_gates(directions, name) for name in ("bias_ih", "bias_hh")], 1)}
    for name in ("ih", "hh"):
        weights = _gates(directions, f"weight_{name}").transpose(0, 2, 1)
        scale = np.maximum(np.abs(weights).max(1) / _PEAK, 1e-12)
        constants[name] = np.round(weights / scale[:, None]).astype(np.int8)
        constants[f"{name}_scale"], constants[f"{name}_zero"] = scale, np.zeros(scale.shape, np.int8)
    node = helper.make_node(
        "DynamicQuantizeLSTM",
        ["inputs", "ih", "hh", "bias", "", "", "", "", "ih_scale", "ih_zero", "hh_scale", "hh_zero"],
        ["states"],
        domain="com.microsoft",
        direction="bidirectional",
        hidden_size=directions[0].hidden_size,
    )
    return _session([node], constants)


class Int8Lstm:
    """An 8-bit copy of a BiLstm's two directions."""

    def __init__(self, rightward: nn.LSTM, leftward: nn.LSTM) -> None:
        self.width = 2 * rightward.hidden_size
        self.session = _lstm_session((rightward, leftward))

    def together(self, inputs: Tensor) -> Tensor:
        """As BiLstm, for rows without padding. They are rounded to one range, so they must be of one text."""
        (found,) = self.session.run(None, {"inputs": inputs.detach().float().numpy().swapaxes(0, 1)})
        return torch.from_numpy(found.transpose(2, 0, 1, 3).reshape(len(inputs), -1, self.width))

    def one_by_one(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """As BiLstm. Each row is rounded to its own range, so that no text affects another."""
        states = torch.zeros(*inputs.shape[:2], self.width)
        for row, length in enumerate(lengths.tolist()):
            if length:
                states[row, :length] = self.together(inputs[row : row + 1, :length])[0]
        return states


class _Product:
    """Multiplies by an 8-bit copy of (in, out) weights. `peaks` says how large each input gets.

    A few inputs are always far larger than the rest, and would leave those no precision. They stay in full precision
    (Dettmers et al., NeurIPS 2022). Each subword is rounded to its own range, so that no text affects another.
    """

    def __init__(self, weights: Tensor, peaks: Tensor, bias: Tensor | None = None) -> None:
        self.outliers = peaks.topk(min(_N_OUTLIERS, len(peaks) // 8)).indices
        self.ordinary = torch.ones(len(peaks)).index_fill_(0, self.outliers, 0)
        self.exact = weights[self.outliers]
        self.bias = torch.zeros(weights.shape[1]) if bias is None else bias
        weights = weights * self.ordinary[:, None]
        scale = (weights.abs().amax(0) / _PEAK).clamp(min=1e-12)
        constants = {
            "weights": (weights / scale).round().to(torch.int8).contiguous().numpy(),
            "scale": scale.numpy(),
            "step": np.array(1 / 127, np.float32),
            "zero": np.array(128, np.uint8),
        }
        nodes = [
            helper.make_node("QuantizeLinear", ["inputs", "step", "zero"], ["rounded"]),
            helper.make_node(
                "MatMulIntegerToFloat",
                ["rounded", "weights", "step", "scale", "zero"],
                ["states"],
                domain="com.microsoft",
            ),
        ]
        self.session = _session(nodes, constants)

    def __call__(self, inputs: Tensor) -> Tensor:
        flat = inputs.flatten(0, -2)
        ordinary = flat * self.ordinary
        ranges = torch.maximum(ordinary.amax(1, keepdim=True), -ordinary.amin(1, keepdim=True)).clamp_(min=1e-12)
        states = torch.from_numpy(self.session.run(None, {"inputs": ordinary.div_(ranges).numpy()})[0])
        torch.addcmul(self.bias, states, ranges, out=states).addmm_(flat[:, self.outliers], self.exact)
        return states.view(*inputs.shape[:-1], -1)


class _PassingGradients(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: "Int8Linear") -> Tensor:
        context.layer = layer
        return layer.upward(inputs)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.downward(gradients), None


class Int8Linear(nn.Module):
    """An 8-bit copy of a transformer's frozen linear layer. Gradients pass through it, in 8 bits too."""

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        self.weights = linear.weight.detach()
        self.upward = _Product(self.weights.T, peaks, None if linear.bias is None else linear.bias.detach())

    @cached_property
    def downward(self) -> _Product:
        """From the outputs' gradients to the inputs'."""
        return _Product(self.weights, self.weights.abs().amax(1))

    def forward(self, inputs: Tensor) -> Tensor:
        """(..., in_features) to (..., out_features)."""
        states: Tensor = _PassingGradients.apply(inputs, self)  # type: ignore[no-untyped-call]
        return states
