"""Choosing where to compute."""

import torch

from arcloop.errors import ModelError


def choose_device(name: str = "auto", *, light: bool = False) -> torch.device:
    """`auto` takes CUDA, else Apple's MPS, else the CPU; but always the CPU for a light member's small batches."""
    if light and name == "auto":
        return torch.device("cpu")
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present))
    kind, _, number = name.partition(":")
    if kind not in available or (number and not number.isdigit()):
        raise ModelError(f"--device must be auto, cpu, cuda, cuda:N or mps, not {name!r}.")
    if not available[kind] or (kind == "cuda" and int(number or 0) >= torch.cuda.device_count()):
        raise ModelError(f"PyTorch {torch.__version__} sees no device {name} here. Use --device auto or cpu.")
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bf16 on GPUs that have it. The CRF and the LSTMs stay in full precision."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda" if enabled else "cpu", dtype=torch.bfloat16, enabled=enabled)
