"""Batches of unequal rows, and their way to a device.

Each transfer to or from a GPU makes it wait. So a batch is put together on the host, travels in one piece, and
carries as plain numbers whatever shapes are needed later.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

Nested = TypeVar("Nested")


class Rows(NamedTuple):
    """The lengths of a batch's rows. Flat tensors hold the rows end to end; padded ones, side by side."""

    sizes: Tensor  # (rows,)
    longest: int
    total: int

    @classmethod
    def of(cls, lengths: Sequence[int]) -> "Rows":
        """On the host."""
        return cls(torch.tensor(lengths), max(lengths), sum(lengths))

    def _places(self) -> Tensor:
        return torch.arange(self.longest, device=self.sizes.device)

    def inside(self) -> Tensor:
        """(rows, longest): true where a row has an item, and false in its padding."""
        return self._places() < self.sizes[:, None]

    def mirror(self) -> Tensor:
        """(rows, longest): the places that reverse each row, and leave its padding where it is."""
        places, sizes = self._places(), self.sizes[:, None]
        return torch.where(places < sizes, sizes - 1 - places, places)

    def owners(self) -> Tensor:
        """(total,): the row of each item."""
        return torch.repeat_interleave(self.sizes, output_size=self.total)

    def pad(self, flat: Tensor) -> Tensor:
        """(total, ...) to (rows, longest, ...). The padding holds arbitrary items."""
        if len(self.sizes) == 1:
            return flat[None]
        places = (self.sizes.cumsum(0) - self.sizes)[:, None] + self._places()
        return flat.index_select(0, places.clamp(max=self.total - 1).flatten()).view(*places.shape, *flat.shape[1:])

    def unpad(self, padded: Tensor) -> Tensor:
        """(rows, longest or more, ...) to (total, ...)."""
        if len(self.sizes) == 1:
            return padded[0, : self.total]
        padding = padded.shape[1] - self.sizes
        padding_before = (padding.cumsum(0) - padding)[self.owners()]
        return padded.flatten(0, 1).index_select(0, torch.arange(self.total, device=padded.device) + padding_before)


class Ranges(NamedTuple):
    """Half-open ranges of a flat tensor's items, spelt out."""

    places: Tensor  # the items of the first range, then those of the second, and so on
    offsets: Tensor  # (ranges,): where each begins in `places`

    @classmethod
    def of(cls, ranges: Sequence[tuple[int, int]] | np.ndarray) -> "Ranges":
        """On the host."""
        starts, ends = np.asarray(ranges, dtype=np.int64).reshape(-1, 2).T
        sizes = np.maximum(ends - starts, 0)
        offsets = sizes.cumsum() - sizes
        places = np.arange(sizes.sum()) + np.repeat(starts - offsets, sizes)
        return cls(torch.from_numpy(places), torch.from_numpy(offsets))

    def means(self, states: Tensor) -> Tensor:
        """(items, width) to (ranges, width). An empty range gives zeros."""
        return functional.embedding_bag(self.places, states.float(), self.offsets, mode="mean")


def _tensors(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _tensors(item)


def _with_tensors(value: Any, tensors: Iterator[Tensor]) -> Any:
    if isinstance(value, Tensor):
        return next(tensors)
    if isinstance(value, tuple):
        items = [_with_tensors(item, tensors) for item in value]
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    return value


def upload(value: Nested, device: torch.device) -> Nested:
    """Move all the tensors in nested tuples from the host in one transfer. They hold float32, or 32-bit integers."""
    if device.type == "cpu":
        return value
    tensors = list(_tensors(value))
    # Floats travel as their bits.
    packed = torch.cat([t.flatten().view(torch.int32) if t.is_floating_point() else t.flatten().int() for t in tensors])
    parts = packed.to(device, non_blocking=device.type == "cuda").split([t.numel() for t in tensors])
    moved = (
        (part.view(t.dtype) if t.is_floating_point() else part.to(t.dtype)).view(t.shape)
        for part, t in zip(parts, tensors, strict=True)
    )
    uploaded: Nested = _with_tensors(value, moved)
    return uploaded
