"""A chart's axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_N_STEPS = 3  # roughly
_SMALLEST_RANGE = 0.03  # so that scores which hardly differ do not fill the chart


@dataclass(frozen=True)
class Axis:
    """Evenly spaced round values, the lowest first."""

    ticks: Sequence[float]

    @classmethod
    def covering(cls, low: float, high: float) -> "Axis":
        """An axis that holds both values, in a few steps of 1, 2 or 5 times a power of ten."""
        rough = max(high - low, _SMALLEST_RANGE) / _N_STEPS
        unit = math.pow(10, math.floor(math.log10(rough)))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first = math.floor(low / step)
        last = max(first + 1, math.ceil(high / step))
        return cls([round(n * step, 10) for n in range(first, last + 1)])

    def place(self, value: float, start: float, end: float) -> float:
        """Where a value lies, if the first tick is drawn at `start` and the last at `end`."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(start + share * (end - start), 1)
