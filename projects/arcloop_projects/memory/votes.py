"""What the corrected tasks that hold a phrase would have done with it in one more place.

A correction is only a vote, since matching strings on top of a model makes it worse. Each task with the phrase votes.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass

from arcloop.document import Mention
from arcloop_projects.memory.occurrences import Occurrence, Place

N_VOTES = 5  # only the latest tasks vote, so a team can change its mind
SURE = 0.8  # from this score on, one deletion is likelier a slip or an exception than a rule
_TIE_BREAK = 1.001
Voters = Sequence[Sequence[Occurrence]]  # a phrase's places, task by task, the latest task first


@dataclass(frozen=True)
class Winner:
    """The choice with most of the votes. Somewhere it was not the model's."""

    precedent: Occurrence  # the latest such place
    chance: float
    n_tasks: int  # that made this choice

    def may_mark(self, doubted: Container[str]) -> bool:
        """Whether it is enough to give the phrase its label, where the `doubted` labels take two tasks."""
        return self.n_tasks > 1 or label_of(self.precedent.gold) not in doubted

    def may_delete(self, score: float | None) -> bool:
        """Whether it is enough to take away a mention or a code with this score. None is as good as sure."""
        return self.n_tasks > 1 or (score or 1) < SURE


def label_of(mention: Mention | None) -> str | None:
    """None stands for no mention."""
    return mention.label if mention else None


def code_of(mention: Mention | None) -> str | None:
    """None stands for no mention, or no code."""
    return mention.code if mention else None


def _elect(
    voters: Voters, has_say: Callable[[Occurrence], object], choice: Callable[[Mention | None], Hashable]
) -> Winner | None:
    """A task's places share one vote, and the latest task breaks a tie."""
    tasks = [own for occurrences in voters if (own := list(filter(has_say, occurrences)))][:N_VOTES]
    weights: dict[Hashable, float] = defaultdict(float)
    precedents: dict[Hashable, Occurrence] = {}
    for occurrences in tasks:
        for occurrence in occurrences:
            chosen = choice(occurrence.gold)
            weights[chosen] += (_TIE_BREAK if occurrences is tasks[0] else 1) / len(occurrences)
            if chosen != choice(occurrence.place.unaided) or chosen != choice(occurrence.shown):
                precedents.setdefault(chosen, occurrence)
    total = sum(weights.values())
    for chosen, precedent in precedents.items():
        if weights[chosen] >= total / 2:
            n_tasks = sum(any(choice(each.gold) == chosen for each in occurrences) for occurrences in tasks)
            return Winner(precedent, (weights[chosen] + 1) / (total + 2), n_tasks)  # Laplace's rule of succession
    return None


def relabelling(voters: Voters, doubted: Container[str]) -> Winner | None:
    """The label that annotators give the phrase where they mark it."""
    winner = _elect(voters, lambda occurrence: occurrence.gold, label_of)
    return winner if winner and winner.may_mark(doubted) else None


def recoding(voters: Voters, label: str) -> Winner | None:
    """The code that annotators give the phrase under this label."""

    def has_say(occurrence: Occurrence) -> bool:
        coded = (occurrence.gold, occurrence.shown, occurrence.place.unaided)
        return label_of(occurrence.gold) == label and any(map(code_of, coded))

    return _elect(voters, has_say, code_of)


def deletes(voters: Voters, mention: Mention, doubted: Container[str]) -> bool:
    """Whether annotators take this suggestion away. One that they only resize has not been deleted."""
    winner = _elect(voters, lambda each: each.gold or (each.place.unaided and not each.neighbours), bool)
    score = None if mention.label in doubted else mention.score
    return bool(winner and not winner.precedent.gold and winner.may_delete(score))


def addition(voters: Voters, place: Place, doubted: Container[str]) -> Winner | None:
    """How annotators mark the phrase where it was missed as it is here, if they do."""

    def is_alike(each: Occurrence) -> bool:
        is_missed = not each.place.unaided and each.place.within == place.within
        return is_missed and bool(each.gold or place.within or not each.neighbours)

    def is_nested(each: Occurrence) -> bool:
        return each.is_nested and not each.place.unaided

    # Inside a mention that no task has had, it goes by what was done inside others.
    is_known = place.within is None or (place.within and any(is_alike(each) for own in voters for each in own))
    winner = _elect(voters, is_alike if is_known else is_nested, label_of)
    return winner if winner and winner.precedent.gold and winner.may_mark(doubted) else None
