"""Tasks that were annotated, and that a gold corpus leaves out. `reasons` reads like "2 disputed, 1 hasty"."""

from arcloop.problems.problem import Kind

_NOT_GOLD = "{count} task(s) are not gold yet ({reasons})"


class NotGold(Kind):
    """The wording depends on what becomes of the tasks."""

    SET_ASIDE = f"{_NOT_GOLD}, and go to {{path}} instead. To put them in the corpus, add --include-unsettled."
    UNLABELLED = (
        f"{_NOT_GOLD}, and are read as unlabelled. To use their annotations, settle them in Label Studio, or "
        "make a corpus with `arcloop convert IN OUT --include-unsettled`."
    )
    LOST = (
        "Label Studio has lost {count} annotation(s), as after a restore from an older backup. Arcloop has kept them, "
        "but they are no part of the gold until they are sent back. See `arcloop recover`."
    )
