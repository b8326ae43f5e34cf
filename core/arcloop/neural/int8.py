"""A trained BiLSTM in 8-bit integers on ONNX Runtime, for inference on a CPU."""

import os

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# ONNX Runtime reports to its maker unless this is set before it starts. Arcloop reads clinical text.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_PEAK = 63  # seven bits: AVX2 adds products in pairs into 16 bits, which eight could overflow


def _gates(directions: tuple[nn.LSTM, nn.LSTM], name: str) -> np.ndarray:
    """(2, 4 * hidden, ...), from torch's order of gates (input, forget, cell, output) to ONNX's."""
    stacked = torch.stack([getattr(lstm, f"{name}_l0").detach() for lstm in directions])
    gates = stacked.chunk(4, 1)
    return torch.cat([gates[index] for index in (0, 3, 1, 2)], 1).numpy()


def _graph(directions: tuple[nn.LSTM, nn.LSTM]) -> bytes:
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
    graph = helper.make_graph(
        [node],
        "bilstm",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, None, directions[0].input_size])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [None, 2, None, directions[0].hidden_size])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    versions = [helper.make_opsetid("", 14), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


class Int8Lstm:
    """An 8-bit copy of a BiLstm's two directions."""

    def __init__(self, rightward: nn.LSTM, leftward: nn.LSTM) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # an arena for each of dozens of layers would never shrink
        self.width = 2 * rightward.hidden_size
        self.session = onnxruntime.InferenceSession(_graph((rightward, leftward)), options, ["CPUExecutionProvider"])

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
