"""Majority votes, among a model's members."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Choice = TypeVar("Choice", bound=Hashable)


def shares(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The share of ballots that name each choice."""
    votes = Counter(choice for ballot in ballots for choice in dict.fromkeys(ballot))
    return {choice: count / len(ballots) for choice, count in votes.items()}


def majority(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The choices that more than half name, with their shares: three of five. A tie loses."""
    return {choice: share for choice, share in shares(ballots).items() if share > 0.5}
