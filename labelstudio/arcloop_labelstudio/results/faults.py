"""How much harm each fault of an annotation does. One that is in neither set here spoils only its own item."""

from collections.abc import Iterable

from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem

# A region is misplaced or could not be read, so what the annotation lacks would be taken for absent from the text.
UNFIT = frozenset(
    {
        Fault.UNREADABLE_ITEMS,
        Fault.NOT_SPANS,
        Fault.NOTHING_KEPT,
        Fault.BAD_OFFSETS,
        Fault.OUTSIDE_TEXT,
        Fault.MOVED,
        Fault.WORDS_GONE,
        Fault.NO_LABEL,
    }
)
# It may be a slip or may be meant, and only a person can say which.
AMBIGUOUS = frozenset({Fault.LABEL_ASSUMED, Fault.SEVERAL_LABELS, Fault.CONTRADICTION, Fault.TWINS_DIFFER})


def is_unfit(faults: Iterable[Problem]) -> bool:
    """Whether an annotation with these faults must not be trained on, nor taken to say "no mentions"."""
    return any(fault.kind in UNFIT for fault in faults)
