"""Choosing where to compute, and wording what goes wrong there.

A CPU trains in full precision, with bf16 or 8-bit integers for transformers, and predicts in 8-bit integers. CUDA uses
bf16, but for the LSTMs and the CRF in training.
"""

import logging
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from arcloop.errors import ModelError

log = logging.getLogger(__name__)
_BUILDS = (
    "PyTorch's CUDA 13 build (cu130, the usual one) needs driver 580 or newer and a GPU no older than a T4. For an "
    "older driver, a V100 or a Pascal card, install its CUDA 12.6 build: "
    "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu126"
)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _cuda_remedy() -> str:
    if not shutil.which("nvidia-smi"):
        return "This machine shows no NVIDIA GPU and driver: it has no nvidia-smi."
    if torch.version.cuda is None:
        return (
            "It is built for the CPU alone. Replace it: "
            f"pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu130\n{_BUILDS}"
        )
    return _BUILDS


@cache
def device_fault(name: str) -> str | None:
    """Why a device cannot compute, and how to mend that; None if it can.

    It is given a real sum to do, since PyTorch calls a card available even if it has no kernels for it.
    """
    device, ours = torch.device(name), f"PyTorch {torch.__version__}"
    with warnings.catch_warnings(action="ignore"):  # they say at length what the answer says
        if device.type == "mps" and not torch.backends.mps.is_available():
            return f"{ours} sees no device mps here. It needs Apple silicon and macOS 14."
        if device.type == "cuda" and (
            not torch.cuda.is_available() or (device.index or 0) >= torch.cuda.device_count()
        ):
            return f"{ours} sees no device {name} here. {_cuda_remedy()}"
        try:
            ones = torch.ones(8, 8, device=device)
            (ones @ ones).sum().item()
        except RuntimeError as error:
            if is_out_of_memory(error):  # which may pass, so it is not remembered
                raise ModelError(f"The device {name} is out of memory. Stop what else is using it.") from error
            return f"{ours} cannot compute on {name} ({_first_line(error)}). {_BUILDS if device.type == 'cuda' else ''}"
    return None


def unused_gpu() -> str | None:
    """If the machine has an NVIDIA GPU that PyTorch cannot use, the reason."""
    return device_fault("cuda") if shutil.which("nvidia-smi") else None


@cache
def _warn_once(fault: str) -> None:
    log.warning("Using the CPU. %s", fault)


def choose_device(name: str = "auto", *, light: bool = False) -> torch.device:
    """`auto` takes CUDA, else Apple's MPS, else the CPU; but always the CPU for a light member's small batches."""
    if name == "cpu" or (light and name == "auto"):
        return torch.device("cpu")
    if name == "auto":
        kind = next((kind for kind in ("cuda", "mps") if not device_fault(kind)), "cpu")
        if kind == "cpu" and (fault := unused_gpu()):
            _warn_once(fault)
        return torch.device(kind)
    kind, _, number = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (kind != name and not number.isdecimal()):
        raise ModelError(f"--device must be auto, cpu, cuda, cuda:N or mps, not {name!r}.")
    if fault := device_fault(name):
        raise ModelError(f"--device {name} cannot be used; auto or cpu can. {fault}")
    return torch.device(name)


def cpu_has_bf16() -> bool:
    """Whether this processor multiplies bf16 itself. Where it does not, bf16 is slower than full precision."""
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def cpu_trains_in_int8() -> bool:
    """Whether a frozen encoder is quickest in 8 bits, which use one thread, while its adapter is trained."""
    return torch.get_num_threads() == 1 and not cpu_has_bf16()


def mixed_precision(device: torch.device, *, on_cpu: bool = False) -> torch.autocast:
    """bf16 on GPUs that have it, and with `on_cpu` on such CPUs. The CRF and the LSTMs stay in full precision."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", dtype=torch.bfloat16)
    return torch.autocast("cpu", dtype=torch.bfloat16, enabled=on_cpu and device.type == "cpu" and cpu_has_bf16())


@contextmanager
def without_denormals() -> Iterator[None]:
    """Count numbers under 1e-38 as zero. Gradients and Adam's means are full of them, and a CPU is slow at each."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch has a class for this on CUDA; on the CPU and MPS it has only words."""
    words = ("out of memory", "can't allocate memory", "not enough memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(word in str(error) for word in words)


@contextmanager
def device_errors(doing: str) -> Iterator[None]:
    """Turn a device's failure into a ModelError that keeps the device's own words, which never quote a text."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise ModelError(
                f"Out of memory while {doing}. Stop what else is using the device, "
                "or choose another --device, a smaller --encoder or fewer --members."
            ) from error
        if _first_line(error).startswith(("CUDA", "cuDNN", "MPS")):
            raise ModelError(f"The device failed while {doing}: {_first_line(error)}. Run `arcloop doctor`.") from error
        raise
