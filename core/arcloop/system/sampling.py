"""Judging a long list by a part of it."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def even_sample(items: Sequence[Item], size: int) -> Sequence[Item]:
    """At most `size` items, at equal steps from the first. It is the same each time."""
    return items[:: 1 + len(items) // size]
