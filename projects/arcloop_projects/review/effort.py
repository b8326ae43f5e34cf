"""How much work annotators put in, how much of what was suggested they kept, and how much time that saves them."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median, variance
from typing import Any

from sqlalchemy import Connection

from arcloop_projects.review.facts import Aid
from arcloop_projects.store import ledger
from arcloop_projects.store.ledger import Effort, Tally

MIN_TASKS = 10  # of each kind, before their times are compared
_WINDOW, _SAMPLE, _N_POINTS = 1500, 960, 24
_TWO_SIDED_95 = 2.1  # Student's t at the fewest tasks that are compared; at more it errs on the wide side
Series = list[tuple[float, float]]  # each point is a time and a value


def _series(values: Series, middle: Callable[[Sequence[float]], float]) -> Series:
    size = max(1, math.ceil(len(values) / _N_POINTS))
    groups = (values[start : start + size] for start in range(0, len(values), size))
    return [(group[-1][0], middle([value for _, value in group])) for group in groups]


def over_time(db: Connection, project: int) -> tuple[Series, Series]:
    """The mean edits and the median seconds per document, each point over a run of annotations. Blind ones aside."""
    efforts = [effort for effort in ledger.sampled_efforts(db, project, _SAMPLE) if effort.aid != Aid.BLIND]
    edits = [(effort.at, float(effort.edits)) for effort in efforts if effort.edits is not None]
    seconds = [(effort.at, effort.seconds) for effort in efforts if effort.seconds is not None]
    return _series(edits, fmean), _series(seconds, median)


def kept_suggestions(totals: Tally) -> list[dict[str, Any]]:
    """For each label that was suggested, how often that was `suggested`, and how often `kept` unchanged."""
    labels = sorted(totals.get("labels", {}).items())
    return [{"label": label, "kept": own.get("kept", 0), "suggested": own["suggested"]} for label, own in labels]


def _log_paces(efforts: Sequence[Effort], aid: Aid, since: float = -math.inf) -> list[float]:
    """Logarithms, since times are skewed: a few slow tasks would otherwise decide the mean."""
    return [math.log(e.seconds / e.words) for e in efforts if e.aid == aid and e.seconds and e.words and e.at >= since]


def time_saved(db: Connection, project: int, totals: Tally, blind_share: float) -> dict[str, Any] | None:
    """Seconds per word with suggestions and without, in the latest tasks. None if no task is or was shown blind."""
    has_blind = bool(totals.get("annotations", {}).get("blind"))
    if not has_blind and not blind_share:
        return None
    efforts = ledger.latest_efforts(db, project, _WINDOW)
    blind = _log_paces(efforts, Aid.BLIND)
    # People get faster, so tasks from before the first blind one are left out when the rest are enough.
    began = next((effort.at for effort in efforts if effort.aid == Aid.BLIND), -math.inf)
    if len(aided := _log_paces(efforts, Aid.SUGGESTION, began)) < MIN_TASKS:
        aided = _log_paces(efforts, Aid.SUGGESTION)
    found: dict[str, Any] = {"blind_tasks": len(blind), "suggested_tasks": len(aided)}
    found |= dict.fromkeys(("blind_seconds_per_word", "suggested_seconds_per_word", "share", "interval"))
    if min(len(blind), len(aided)) >= MIN_TASKS:
        gap = fmean(aided) - fmean(blind)
        margin = _TWO_SIDED_95 * math.sqrt(variance(blind) / len(blind) + variance(aided) / len(aided))
        found["blind_seconds_per_word"] = math.exp(fmean(blind))
        found["suggested_seconds_per_word"] = math.exp(fmean(aided))
        found["share"] = 1 - math.exp(gap)
        found["interval"] = [1 - math.exp(gap + margin), 1 - math.exp(gap - margin)]
    return found | {"summary": _in_words(found)}


def _in_words(found: dict[str, Any]) -> str:
    if found["share"] is None:
        return (
            "Too few tasks to tell how much time suggestions save: {blind_tasks} were done blind and "
            f"{{suggested_tasks}} with suggestions. It takes {MIN_TASKS} of each."
        ).format_map(found)
    share, (low, high) = found["share"], found["interval"]
    if low > 0:
        verdict = f"Suggestions save {share:.0%} of the time (between {low:.0%} and {high:.0%})."
    elif high < 0:
        verdict = f"Suggestions cost {-share:.0%} more time (between {-high:.0%} and {-low:.0%})."
    else:
        verdict = f"Too few tasks to tell: suggestions may save {high:.0%} of the time, or cost {-low:.0%} more."
    return verdict + (
        " A word takes {suggested_seconds_per_word:.2f} seconds with them ({suggested_tasks} tasks) "
        "and {blind_seconds_per_word:.2f} without ({blind_tasks} tasks)."
    ).format_map(found)
