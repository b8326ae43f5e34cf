"""What the training loop and the model folder need of any member."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn

from arcloop.codes.coder import Coder
from arcloop.document import Document
from arcloop.models.config import MemberSpec, Schema
from arcloop.neural.encoders.base import Encoder
from arcloop.text.words import sentence_starts


class Example(Protocol):
    """What the training loop needs of an example, to batch it by length."""

    @property
    def forms(self) -> Sequence[str]:
        """Its words."""


Epochs = Callable[[random.Random], Sequence[Any]]


class Member(nn.Module):
    """One network of a model, which is trained on its own."""

    def __init__(self, spec: MemberSpec, schema: Schema, encoder: Encoder) -> None:
        super().__init__()
        self.spec, self.schema, self.encoder = spec, schema, encoder
        self.coder: Coder | None = None

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Do the work that all epochs share, and return what draws one epoch's examples."""
        raise NotImplementedError

    def loss(self, batch: Sequence[Any]) -> Tensor:
        """Summed over the batch's examples."""
        raise NotImplementedError

    def finish(self, documents: Sequence[Document]) -> None:
        """Learn whatever is not learnt by gradient steps."""

    def save_files(self, folder: Path) -> None:
        """Write whatever the member needs besides its weights."""
        self.encoder.save_files(folder)


def cut_passages(
    forms: Sequence[str], ranges: Sequence[tuple[int, int]], size: Callable[[], int]
) -> Iterator[tuple[int, int]]:
    """Cut at the first sentence start after `size()` words, and never inside one of the ranges."""
    inside = {place for first, last in ranges for place in range(first + 1, last)}
    starts = set(sentence_starts(forms))
    first, wanted = 0, size()
    for place in range(1, len(forms)):
        run_on = place - first >= wanted + 200
        if place - first >= wanted and (place in starts or run_on) and place not in inside:
            yield first, place
            first, wanted = place, size()
    if forms:
        yield first, len(forms)
