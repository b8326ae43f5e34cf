"""A pretend GPU, for machines without one.

Tensors stay in the host's memory, but those "on the device" are marked. Mixing the two kinds, or handing a marked
one to NumPy, fails as it does on CUDA, and every transfer is counted. It says nothing of speed, memory or kernels.
"""

import inspect
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from arcloop.neural.devices import device_fault

DEVICE = torch.device("cuda", 0)
_ANSWERS = {"device": DEVICE, "is_cuda": True, "is_cpu": False}
_READ_BACK = {"item", "tolist", "__bool__", "__float__", "__int__", "__index__", "nonzero"}
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
_INDEXING = {"__getitem__", "__setitem__"}


def _is_on_device(tensor):
    return getattr(tensor.untyped_storage(), "is_on_device", False)


def _tensors(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().is_on_device = True
    return result


class PretendGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.transfers = Counter()  # by the line of ours that caused them

    def _count(self):
        frame = inspect.currentframe()
        while frame.f_back and "/arcloop" not in frame.f_code.co_filename:
            frame = frame.f_back
        self.transfers[f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"] += 1

    def _move(self, tensor, device, dtype=None):
        moved = tensor.to(dtype or tensor.dtype)
        to_device = _is_on_device(tensor) if device is None else device.type == "cuda"
        if to_device != _is_on_device(tensor):
            self._count()
            moved = moved.clone()
        return _marked(moved) if to_device else moved

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name == "__get__":  # a property
            if not _is_on_device(args[0]):
                return function(*args)
            return _ANSWERS[asked] if (asked := function.__self__.__name__) in _ANSWERS else _marked(function(*args))
        if name in ("cpu", "cuda"):
            return self._move(args[0], torch.device(name))
        if name == "to":
            return self._move(args[0], *torch._C._nn._parse_to(*args[1:], **kwargs)[:2])
        tensors = _tensors((args, kwargs))
        on_device = any(map(_is_on_device, tensors))
        if on_device:
            self._check(name, tensors)
        on_device &= name != "copy_"
        if kwargs.get("device") is not None and (asked := torch.device(kwargs["device"]).type) != "meta":
            on_device, kwargs["device"] = asked == "cuda", "cpu"
        if on_device and name in ("tensor", "new_tensor", "as_tensor"):
            self._count()
        # CUDA's autocast leaves these alone, and the CPU's, which stands in for it, does not.
        with torch.autocast("cpu", enabled=False) if name in ("cat", "stack") else nullcontext():
            result = function(*args, **kwargs)
        return _marked(result) if on_device else result

    def _check(self, name, tensors):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        is_mixed = any(tensor.dim() and not _is_on_device(tensor) for tensor in tensors)
        if is_mixed and name not in _MAY_MIX and not (name in _INDEXING and _is_on_device(tensors[0])):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        if is_mixed or name in _READ_BACK:
            self._count()


@contextmanager
def pretend_gpu():
    """Within it, "cuda" is a device. Yields the count of transfers."""
    begin_autocast = torch.autocast.__init__

    def autocast_on_the_cpu(self, device_type, *args, **kwargs):
        begin_autocast(self, "cpu", *args, **kwargs)

    answers = {"is_available": True, "device_count": 1, "is_bf16_supported": True, "is_current_stream_capturing": False}
    device_fault.cache_clear()
    try:
        with (
            PretendGpu() as gpu,
            mock.patch.object(torch.autocast, "__init__", autocast_on_the_cpu),
            mock.patch.multiple(torch.cuda, **{name: mock.Mock(return_value=value) for name, value in answers.items()}),
        ):
            yield gpu.transfers
    finally:
        device_fault.cache_clear()
