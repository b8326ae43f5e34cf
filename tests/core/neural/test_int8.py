import os
import random
import subprocess
import sys

import torch

from arcloop.models.config import NetworkConfig
from arcloop.neural.batches import Rows
from arcloop.neural.encoders.light import LightEncoder
from arcloop.neural.folder import load_model
from arcloop.neural.layers import BiLstm
from samples import content, garden


def test_eight_bit_states_are_close_and_do_not_depend_on_the_batch():
    torch.manual_seed(0)
    layer, inputs, rows = BiLstm(24, 16).eval(), torch.randn(3, 30, 24), Rows.of([30, 7, 0])
    inputs[0] *= 3
    exact = layer(inputs, rows)
    layer.quantise()
    rounded = layer(inputs, rows)
    for row, length in enumerate(rows.sizes):
        torch.testing.assert_close(rounded[row, :length], exact[row, :length], atol=0.05, rtol=0)
    assert not torch.equal(rounded[0], exact[0])
    assert torch.equal(layer(inputs[1:2, :7], Rows.of([7]))[0], rounded[1, :7])


def test_a_long_texts_windows_are_read_together_and_no_other_text_sways_them():
    torch.manual_seed(0)
    encoder, rng = LightEncoder(NetworkConfig(n_rows=512, hidden_width=16)).eval(), random.Random(0)
    texts = [rng.choices(["seed", "Rake", "7", ".", "hoe"], k=length) for length in (900, 5, 900, 5000)]
    exact = encoder.encode(texts)
    for layer in encoder.layers:
        layer.quantise()
    rounded = encoder.encode(texts)
    torch.testing.assert_close(rounded, exact, atol=0.15, rtol=0)
    assert not torch.equal(rounded, exact) and torch.equal(rounded[905:1805], encoder.encode(texts[2:3]))


def test_training_drops_the_eight_bit_copy():
    layer, inputs, rows = BiLstm(4, 4), torch.randn(1, 5, 4), Rows.of([5])
    layer.quantise()
    trained = layer(inputs, rows)
    assert trained.requires_grad and torch.equal(layer.eval()(inputs, rows), trained)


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
