"""Why a corpus is not split as it was asked to be."""

from arcloop.problems.problem import Kind


class Split(Kind):
    """Texts that are exactly alike count as one."""

    UNEVEN = (
        "{part} has {count} text(s) instead of {wanted}: near-copies must stay together, and {largest} are in one "
        "group. Add more varied texts, or choose other shares."
    )
