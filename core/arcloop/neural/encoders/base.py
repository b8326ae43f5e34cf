"""What every encoder does: words in, one state per word out."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from arcloop.text.words import batches_by_length, windows


class Encoder(nn.Module):
    """A network that reads texts of any length, and gives `width` numbers for each word."""

    width: int

    def encode(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The states of all the texts' words, one text after another: (words, width)."""
        raise NotImplementedError

    def save_files(self, folder: Path) -> None:
        """Write whatever the encoder needs, besides its weights, to be built again offline."""

    def quantise(self) -> None:
        """Answer in 8 bits on a CPU from now on, if this kind of encoder gains by it."""

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return next(self.parameters()).device

    @property
    def batch_positions(self) -> int:
        """How many words or subwords it should read at once, padding included."""
        return 4096 if self.device.type == "cpu" else 65536


def read_in_windows(
    lengths: Sequence[int], size: int, margin: int, read: Callable[[list[tuple[int, int]]], Tensor], budget: int
) -> tuple[Tensor, Tensor]:
    """Run `read` over overlapping windows of sequences laid end to end.

    `read` takes half-open ranges and gives (ranges, positions, width). Returns all that it gave, flat; and on the
    host, for each item of the sequences, its place in that.
    """
    cut, offset = [], 0
    for length in lengths:
        cut += [tuple(offset + place for place in window) for window in windows(length, size, margin)]
        offset += length
    kept: list[Tensor] = []
    order = torch.empty(offset, dtype=torch.long)
    n_rows = 0
    for batch in batches_by_length([end - start for start, end, _, _ in cut], budget):
        states = read([(cut[index][0], cut[index][1]) for index in batch])
        for index in batch:
            start, _, keep_start, keep_end = cut[index]
            order[keep_start:keep_end] = torch.arange(n_rows + keep_start - start, n_rows + keep_end - start)
            n_rows += states.shape[1]
        kept.append(states.flatten(0, 1))
    return (kept[0] if len(kept) == 1 else torch.cat(kept)), order
