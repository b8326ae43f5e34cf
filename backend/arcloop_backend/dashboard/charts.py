"""The coordinates of a small line chart; the template draws it as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 360, 170
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 330, 12, 142


class Value(NamedTuple):
    name: str
    amount: float
    on_line: bool = True


@dataclass(frozen=True)
class Chart:
    points: list[tuple[float, float, Value]]
    levels: list[tuple[float, str]]
    names: list[tuple[float, str]]


def chart(values: Sequence[Value], *, from_zero: bool = True) -> Chart | None:
    if not values:
        return None
    low, high = 0.0 if from_zero else min(value.amount for value in values), max(value.amount for value in values)
    rough = max(high - low, 0.03) / 3
    unit = math.pow(10, math.floor(math.log10(rough)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step))

    def height(amount: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (amount / step - first) / (last - first), 1)

    places = [round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(values), 1) for index in range(len(values))]
    every = -(-len(values) // (8 if len(values[0].name) < 6 else 3))
    return Chart(
        points=[(x, height(value.amount), value) for x, value in zip(places, values, strict=True)],
        levels=[(height(level * step), f"{level * step:g}") for level in range(first, last + 1)],
        names=[(x, value.name) for x, value in zip(places, values, strict=True)][::every],
    )
