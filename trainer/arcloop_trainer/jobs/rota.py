"""Whose turn it is, among the tasks at the front of a queue, to be compared with memory.

Any correction may change any suggestion, and comparing them all takes seconds. So the next tasks are compared after
every correction, and each of the others at most every half minute. A restart forgets the turns, and compares them all.
"""

import time
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

NEXT, PAUSE_SECONDS = 25, 30.0


class _Look(NamedTuple):
    state: Hashable  # all but memory that the task's prediction depended on, and that prediction
    rank: float
    revision: int
    at: float


class Rota:
    """One project's."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._looks: dict[int, _Look] = {}
        self._put_off_until: float | None = None

    def due(self, states: Mapping[int, Hashable], revision: int) -> set[int]:
        """Of the front's tasks, those to compare now. One that is new, or whose state has changed, is never put off."""
        self._looks = {task: look for task, look in self._looks.items() if states.get(task) == look.state}
        queue, now = sorted(self._looks.items(), key=lambda item: item[1].rank), self._clock()
        behind = {task for task, look in queue if look.revision != revision}
        put_off = {task for task, look in queue[NEXT:] if task in behind and now < look.at + PAUSE_SECONDS}
        self._put_off_until = max((self._looks[task].at + PAUSE_SECONDS for task in put_off), default=None)
        return (states.keys() - self._looks.keys()) | (behind - put_off)

    def compared(self, task: int, state: Hashable, rank: float, revision: int) -> None:
        """Note that the task's suggestion has the corrections up to that revision. The lowest rank is opened first."""
        self._looks[task] = _Look(state, rank, revision, self._clock())

    def comes_round(self) -> bool:
        """True, once, when it is the turn of the tasks that were put off."""
        if has_come := self._put_off_until is not None and self._clock() >= self._put_off_until:
            self._put_off_until = None
        return has_come
