"""A member's weights on disk, and their move into a member with more labels."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load, save
from torch import Tensor, nn

from arcloop.models.migrations import tensor_name

_SCALE = ".scale"


def write_tensors(tensors: Mapping[str, Tensor], path: Path, *, compact: bool = False) -> None:
    """`compact` stores matrices as 8-bit integers with a scale per row: a quarter of the size."""
    stored = {}
    for name, tensor in tensors.items():
        stored[name] = tensor = tensor.detach().cpu().contiguous().clone()
        if compact and tensor.dim() > 1 and tensor.numel() >= 4096 and tensor.is_floating_point():
            scale = (tensor.abs().amax(tuple(range(1, tensor.dim())), keepdim=True) / 127).clamp(min=1e-6).half()
            stored[name] = (tensor / scale.float()).round().clamp(-127, 127).to(torch.int8)
            stored[name + _SCALE] = scale
    # Written by Python, so that a full disk is an ordinary OSError.
    path.write_bytes(save(stored))


def read_tensors(path: Path) -> dict[str, Tensor]:
    """The inverse of `write_tensors`, in full precision."""
    stored = load(path.read_bytes())
    return {
        tensor_name(name): tensor * stored[name + _SCALE].float() if name + _SCALE in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(_SCALE)
    }


def read_shapes(path: Path) -> dict[str, list[int]]:
    """The shape of each stored tensor, from the file's header alone."""
    with safe_open(path, "pt") as stored:
        names = stored.keys()
        return {tensor_name(name): stored.get_slice(name).get_shape() for name in names}


def inherit(module: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    """Copy each tensor into the leading corner of its namesake; new labels keep their fresh rows."""
    with torch.no_grad():
        for name, own in module.state_dict().items():
            if name in tensors:
                own[tuple(map(slice, tensors[name].shape))] = tensors[name]
