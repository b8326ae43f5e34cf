"""Problems that are still worded where they arise. Each is to get a kind of its own, and then this file goes."""

from dataclasses import replace

from arcloop.problems.problem import Kind, Problem


class _Untyped(Kind):
    SENTENCE = "{sentence}"


def untyped(place: str, sentence: str, skipped: bool = False) -> Problem:
    """A problem of no particular kind."""
    return replace(_Untyped.SENTENCE.at(place, sentence=sentence), skipped=skipped)
