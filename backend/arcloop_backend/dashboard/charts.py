"""The coordinates of a small line chart; the template draws it as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arcloop_backend.dashboard.axis import Axis

_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 330, 12, 142  # in the template's viewBox of 360 by 170


class Value(NamedTuple):
    """One point. If it is not `on_line`, it is drawn hollow and the line passes it by."""

    name: str
    amount: float
    on_line: bool = True


@dataclass(frozen=True)
class Chart:
    """Each point's x and y, each level's y and label, and the x of each name below the chart."""

    points: list[tuple[float, float, Value]]
    levels: list[tuple[float, str]]
    names: list[tuple[float, str]]


def chart(values: Sequence[Value], *, from_zero: bool = True) -> Chart | None:
    """The values evenly spaced from left to right, or None if there are none."""
    if not values:
        return None
    amounts = [value.amount for value in values]
    axis = Axis.covering(0.0 if from_zero else min(amounts), max(amounts))
    places = [round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(values), 1) for index in range(len(values))]
    n_names = 8 if len(values[0].name) < 6 else 3  # as many as fit below the chart
    every = math.ceil(len(values) / n_names)
    return Chart(
        points=[(x, axis.place(value.amount, _BOTTOM, _TOP), value) for x, value in zip(places, values, strict=True)],
        levels=[(axis.place(tick, _BOTTOM, _TOP), f"{tick:g}") for tick in axis.ticks],
        names=[(x, value.name) for x, value in zip(places, values, strict=True)][::every],
    )
