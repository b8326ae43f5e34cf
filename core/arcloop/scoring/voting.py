"""Majority votes, among a model's members or among annotators."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from arcloop.document import CODE, Document, Mention
from arcloop.scoring.metrics import comparable

Choice = TypeVar("Choice", bound=Hashable)


def shares(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The share of ballots that name each choice."""
    votes = Counter(choice for ballot in ballots for choice in dict.fromkeys(ballot))
    return {choice: count / len(ballots) for choice, count in votes.items()}


def majority(ballots: Sequence[Iterable[Choice]]) -> dict[Choice, float]:
    """The choices that more than half name, with their shares: three of five. A tie loses."""
    return {choice: share for choice, share in shares(ballots).items() if share > 0.5}


def _settled(versions: Sequence[tuple[Mention, frozenset[str]]]) -> Mention:
    """From those who marked a mention, latest first, each with what they were not offered.

    To leave an attribute unset is a vote against it. To leave the code empty is no vote: it was not looked up.
    """
    values = {}
    for name in dict.fromkeys(name for mention, _ in versions for name in mention.all_attributes):
        given = [
            mention.all_attributes.get(name, "")
            for mention, unchecked in versions
            if name in mention.all_attributes or (name != CODE and name not in unchecked)
        ]
        votes = [comparable(name, value) for value in given]
        if value := given[votes.index(Counter(votes).most_common(1)[0][0])]:
            values[name] = value
    return versions[0][0].with_attributes(values)


def settle(documents: Sequence[Document]) -> Document:
    """One document from several annotators', oldest first: a vote on each mention, arc, attribute and code.

    The latest annotator breaks ties.
    """
    if len(documents) == 1:
        return documents[0]
    voters = [*documents, documents[-1]] if len(documents) % 2 == 0 else documents
    versions = [({mention: mention for mention in d.mentions}, d.unchecked) for d in reversed(documents)]
    mentions = {}
    for mention in majority([document.mentions for document in voters]):
        mentions[mention] = _settled([(own[mention], unchecked) for own, unchecked in versions if mention in own])
    relations = [
        replace(arc, source=mentions[arc.source], target=mentions[arc.target])
        for arc in majority([document.relations for document in voters])
    ]
    return documents[-1].annotated(mentions.values(), relations)
