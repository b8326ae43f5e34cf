"""Majority votes, among a model's members or among annotators."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from arcloop.document import Document

Choice = TypeVar("Choice", bound=Hashable)


def shares(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The share of ballots that name each choice."""
    votes = Counter(choice for ballot in ballots for choice in dict.fromkeys(ballot))
    return {choice: count / len(ballots) for choice, count in votes.items()}


def majority(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The choices that more than half name, with their shares: three of five. A tie loses."""
    return {choice: share for choice, share in shares(ballots).items() if share > 0.5}


def settle(documents: Sequence[Document]) -> Document:
    """One document from several annotators', oldest first: a vote on each mention, arc and code.

    The latest annotator breaks ties.
    """
    if len(documents) == 1:
        return documents[0]
    voters = [*documents, documents[-1]] if len(documents) % 2 == 0 else documents
    versions = [{mention: mention for mention in document.mentions} for document in reversed(documents)]
    mentions = {}
    for mention in majority([document.mentions for document in voters]):
        own = [version[mention] for version in versions if mention in version]
        codes = Counter(other.code for other in own if other.code)
        mentions[mention] = replace(own[0], code=codes.most_common(1)[0][0] if codes else None)
    relations = [
        replace(arc, source=mentions[arc.source], target=mentions[arc.target])
        for arc in majority([document.relations for document in voters])
    ]
    return documents[-1].annotated(mentions.values(), relations)
