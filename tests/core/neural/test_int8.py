import os
import subprocess
import sys

import torch

from arcloop.neural.folder import load_model
from arcloop.neural.layers import BiLstm
from samples import content, garden


def test_eight_bit_states_are_close_and_do_not_depend_on_the_batch():
    torch.manual_seed(0)
    layer, inputs, lengths = BiLstm(24, 16).eval(), torch.randn(3, 30, 24), torch.tensor([30, 7, 0])
    inputs[0] *= 3
    exact = layer(inputs, lengths)
    layer.quantise()
    rounded = layer(inputs, lengths)
    for row, length in enumerate(lengths):
        torch.testing.assert_close(rounded[row, :length], exact[row, :length], atol=0.05, rtol=0)
    assert not torch.equal(rounded[0], exact[0])
    assert torch.equal(layer(inputs[1:2, :7], lengths[1:2])[0], rounded[1, :7])


def test_training_drops_the_eight_bit_copy():
    layer, inputs, lengths = BiLstm(4, 4), torch.randn(1, 5, 4), torch.tensor([5])
    layer.quantise()
    trained = layer(inputs, lengths)
    assert trained.requires_grad and torch.equal(layer.eval()(inputs, lengths), trained)


def test_a_model_suggests_the_same_in_eight_bits(garden_model):
    rounded, exact = (load_model(garden_model, int8=int8).annotate(garden(12, seed=5)) for int8 in (True, False))
    assert list(map(content, rounded)) == list(map(content, exact))


def test_onnx_runtime_starts_with_its_telemetry_off(tmp_path):
    """With it on, the runtime stores a device id and a queue of events under the home folder."""
    program = (
        "import os, arcloop.neural.layers as l; l.BiLstm(2, 2).quantise(); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=inherited | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "1\n" and not list(tmp_path.rglob("*onnxruntime*"))
