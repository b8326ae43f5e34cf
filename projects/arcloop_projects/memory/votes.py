"""What the corrected tasks that hold a phrase would have done with it in one more place.

A correction is only a vote, since matching strings on top of a model makes it worse. Each task with the phrase votes.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from arcloop.document import Mention
from arcloop_projects.memory.evidence import Place, Sighting

LEFT_STANDING = 0.4  # the weight of a suggestion that was left as it was, against 1 for a change
FADING = 0.85  # each task with the phrase counts for this much of the next, so a team can change its mind
SURE = 0.8  # a suggestion with this score is seldom wrong twice
Voters = Sequence[Sequence[Sighting]]  # a phrase's places, task by task, the latest task first


@dataclass(frozen=True)
class Winner:
    """The choice with most of the weight. An annotator made it with their own hand."""

    sighting: Sighting  # the latest in which they did
    chance: float
    n_for: int  # tasks that agree throughout
    n_against: int
    streak: int  # how many of the latest tasks agree

    @property
    def is_usual(self) -> bool:
        """Whether it is the team's rule, rather than one annotator's choice in one task."""
        return self.n_for >= max(2, 2 * self.n_against) or self.streak >= 3


@dataclass(frozen=True)
class Change:
    """A mention to delete or to add. One that is not `firm` is a hunch, which memory follows only while hunches pay."""

    winner: Winner
    is_firm: bool

    @property
    def kind(self) -> tuple[bool, bool]:
        """Whether it adds, and whether any task disagrees. Each kind of hunch has a record of its own."""
        return self.winner.sighting.gold is not None, self.winner.n_against > 0


def label_of(mention: Mention | None) -> str | None:
    """None stands for no mention."""
    return mention.label if mention else None


def code_of(mention: Mention | None) -> str | None:
    """None stands for no mention, or no code."""
    return mention.code if mention else None


def _elect(
    voters: Voters, has_say: Callable[[Sighting], object], choice: Callable[[Mention | None], Hashable]
) -> Winner | None:
    """A task's places share one vote."""
    tasks = [own for sightings in voters if (own := list(filter(has_say, sightings)))]
    weights: dict[Hashable, float] = defaultdict(float)
    made: dict[Hashable, Sighting] = {}
    for age, sightings in enumerate(tasks):
        for sighting in sightings:
            chosen, weight = choice(sighting.gold), FADING**age / len(sightings)
            if chosen == choice(sighting.shown):
                weights[chosen] += weight * LEFT_STANDING
            else:
                weights[chosen] += weight
                made.setdefault(chosen, sighting)
    total = sum(weights.values())
    for chosen, sighting in made.items():
        if weights[chosen] > total / 2:
            agrees = [all(choice(other.gold) == chosen for other in sightings) for sightings in tasks]
            chance = (weights[chosen] + 1) / (total + 2)  # Laplace's rule of succession
            return Winner(sighting, chance, agrees.count(True), agrees.count(False), sum(takewhile(bool, agrees)))
    return None


def relabelling(voters: Voters) -> Winner | None:
    """The label that annotators give the phrase where they mark it."""
    return _elect(voters, lambda sighting: sighting.gold, label_of)


def recoding(voters: Voters, label: str) -> Winner | None:
    """The code that annotators give the phrase under this label."""

    def has_say(sighting: Sighting) -> bool:
        return label_of(sighting.gold) == label and bool(code_of(sighting.gold) or code_of(sighting.shown))

    return _elect(voters, has_say, code_of)


def change_at(place: Place, voters: Voters) -> Change | None:
    """The deletion of what is suggested here, or else the marking of the phrase, if the votes are for it."""
    return _deletion(place.unaided, voters) if place.unaided else _addition(place, voters)


def _deletion(mention: Mention, voters: Voters) -> Change | None:
    def has_say(sighting: Sighting) -> bool:  # a mention that was only resized has not been deleted
        return bool(sighting.gold or (sighting.place.unaided and not sighting.neighbours))

    winner = _elect(voters, has_say, bool)
    if not winner or winner.sighting.gold:
        return None
    is_doubtful = (mention.score or 1) < SURE
    return Change(winner, is_firm=winner.streak >= 3 or (is_doubtful and not winner.n_against))


def _addition(place: Place, voters: Voters) -> Change | None:
    def has_say(sighting: Sighting) -> bool:  # where the phrase was missed as it is here
        is_alike = not sighting.place.unaided and sighting.place.within == place.within
        return is_alike and bool(sighting.gold or place.within or not sighting.neighbours)

    if place.within == () or (place.within and not any(has_say(s) for sightings in voters for s in sightings)):
        return _nested_addition(voters)
    winner = _elect(voters, has_say, label_of)
    if not winner or not winner.sighting.gold:
        return None
    shares_a_word = any(ours == theirs for ours, theirs in zip(place.around, winner.sighting.place.around, strict=True))
    return Change(winner, is_firm=winner.is_usual or (not winner.n_against and (shares_a_word or bool(place.within))))


def _nested_addition(voters: Voters) -> Change | None:
    """Inside a mention that no task has had, the phrase is marked if that is usual inside others."""
    winner = _elect(voters, lambda sighting: sighting.is_nested and not sighting.place.unaided, label_of)
    return Change(winner, is_firm=True) if winner and winner.sighting.gold and winner.is_usual else None
