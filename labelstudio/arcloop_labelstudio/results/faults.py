"""Faults are sentences about one annotation. None quotes its text, so they are safe to log and to store."""

from collections.abc import Iterable

_UNFIT = " This annotation is unfit to learn from."


def unfit(sentence: str) -> str:
    """The fault, marked as one that spoils the whole annotation."""
    return sentence + _UNFIT


def is_unfit(faults: Iterable[str]) -> bool:
    """Whether an annotation with these faults must not be trained on, nor taken to say "no mentions".

    That is so when any of its regions is misplaced, as after the text was edited, or could not be read. What is
    missing from it would be learnt as absent from the text. An unnamed arc or a bad code spoils only itself.
    """
    return any(fault.endswith(_UNFIT) for fault in faults)
