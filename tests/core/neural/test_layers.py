import pytest
import torch

from arcloop.neural.layers import gelu


@pytest.mark.parametrize("n_rows", [0, 1, 37])
def test_gelu_gives_torchs_values_and_gradients(n_rows):
    inputs = torch.linspace(-6, 6, n_rows * 48).view(n_rows, 48).requires_grad_()
    ours, theirs = gelu(inputs), torch.nn.functional.gelu(inputs)
    assert ours.is_contiguous()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(outputs.sum(), inputs) for outputs in (ours, theirs)))
