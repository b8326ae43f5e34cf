"""Whether a candidate is served. It has seen more corrections, so it is, unless there is evidence that it is worse."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from arcloop.scoring.metrics import Counts
from arcloop_trainer.retraining.comparison import Tally
from arcloop_trainer.retraining.drift import Drift

MIN_DOCUMENTS = 4  # on which the two differ; fewer prove nothing by themselves
CLEAR_Z, LABEL_Z = 1.28, 2.3  # one chance in ten overall; in a hundred for a label, since there are many
LEAST_LOSS, LEAST_LABEL_LOSS = 0.002, 0.05  # of F1; a smaller loss does not matter, however sure it is
TOLERATED_LOSS = 0.015  # of F1, when it is only expected
# Careful corrections leave `Drift.unrest` below this. A candidate that changes more must be expected to gain by it.
RESTLESS, LEAST_RESTLESS_GAIN = 0.8, 0.02
SUPPORT_Z = 1.5  # held-out documents then outweigh what is only expected; two documents cannot reach it
RELIABLE_F1 = 0.7  # below this, departing from the serving model is no bad sign
_MIN_WATCHED = 60  # items


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that the gate knows of a candidate and the serving model."""

    n_held_out: int  # documents that neither has learnt from
    by_label: Mapping[str, Tally]
    new_labels: Collection[str]  # those that only the candidate suggests
    drift: Drift
    record: Counts  # how the serving model's suggestions have fared in this project


@dataclass(frozen=True)
class Verdict:
    """`remedy` says what would change a refusal."""

    promoted: bool
    reason: str
    remedy: str = ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _differences(tally: Tally, n_held_out: int) -> str:
    documents = _count(n_held_out, "held-out document")
    if not tally.n_wins + tally.n_losses:
        return f"it suggests the same as the serving model in the {documents}"
    return f"in the {documents} it mends {_count(tally.n_wins, 'mistake')} and makes {tally.n_losses} new"


def expected_change(drift: Drift, tally: Tally) -> float:
    """The change in F1 that the open tasks lead us to expect, moved towards what the held-out documents show."""
    doubt = (0.003 + 0.5 * abs(drift.expected_change)) ** 2
    if not tally.n_gold:
        return drift.expected_change
    # The variance of the held-out change. Differences come in pairs on average: a mention and its arc or code.
    n_differences = max(tally.n_wins + tally.n_losses, tally.n_gold * (drift.n_dropped + drift.n_added) / drift.n_items)
    noise = 2 * max(1.0, n_differences) / (2 * tally.n_gold) ** 2
    return (drift.expected_change * noise + tally.change * doubt) / (noise + doubt)


def _is_unaccounted(evidence: Evidence, old: Tally) -> bool:
    """Whether the candidate departs from a good serving model by more than the evidence supports."""
    drift, record = evidence.drift, evidence.record
    if (record.gold and record.f1 < RELIABLE_F1) or drift.n_items < _MIN_WATCHED or old.z > SUPPORT_Z:
        return False
    return expected_change(drift, old) < (LEAST_RESTLESS_GAIN if drift.unrest > RESTLESS else -TOLERATED_LOSS)


def _objection(evidence: Evidence, old: Tally) -> Verdict | None:
    """The first reason not to serve the candidate. `old` tallies the labels that the serving model suggests."""
    again = "The next run tries again, with more corrections."
    drift = evidence.drift
    for label, (before, after) in drift.collapsed.items():
        return Verdict(
            False,
            f"it has nearly stopped suggesting {label}, which annotators keep: {after} in the open tasks, not {before}",
            f"Check that {label} was marked in the latest tasks. If it is no longer wanted, take it out of the config.",
        )
    for label, tally in evidence.by_label.items():
        if label not in evidence.new_labels and tally.z < -LABEL_Z and tally.change < -LEAST_LABEL_LOSS:
            return Verdict(
                False,
                f"it is worse at {label}: {_differences(tally, evidence.n_held_out)}",
                f"Look for inconsistent uses of {label} with `arcloop audit`. {again}",
            )
    if old.n_documents >= MIN_DOCUMENTS and old.z < -CLEAR_Z and old.change < -LEAST_LOSS:
        return Verdict(
            False,
            f"it is worse: {_differences(old, evidence.n_held_out)}",
            f"{again} `arcloop audit` finds those that contradict each other.",
        )
    if _is_unaccounted(evidence, old):
        changed = f" (most often {drift.most_changed})" if drift.most_changed else ""
        return Verdict(
            False,
            f"in the open tasks it drops {drift.n_dropped} of the serving model's {drift.n_items} suggestions and adds "
            f"{drift.n_added}{changed}, which is more than the corrections account for",
            "If the team does want such changes, more corrected tasks will show it, and a later run will be served.",
        )
    return None


def judge(evidence: Evidence, *, must_win: bool = False) -> Verdict:
    """A candidate that does not continue the serving model has not seen more, and so `must_win`."""
    overall = sum(evidence.by_label.values(), Tally())
    old = sum((tally for label, tally in evidence.by_label.items() if label not in evidence.new_labels), Tally())
    if objection := _objection(evidence, old):
        return objection
    if evidence.n_held_out:
        reason = _differences(overall, evidence.n_held_out)
    else:
        reason = "no held-out document is new to both models"
    if must_win and not (overall.n_documents >= MIN_DOCUMENTS and overall.z > CLEAR_Z):
        return Verdict(False, f"it is not clearly better: {reason}", "It is tried again when there is more gold.")
    if evidence.new_labels:
        return Verdict(True, f"it adds {', '.join(sorted(evidence.new_labels))}, and {reason}")
    if overall.n_wins > overall.n_losses:
        return Verdict(True, reason)
    if overall.n_wins < overall.n_losses:
        return Verdict(True, f"it has learnt the latest corrections, and though {reason}, that is too little to go by")
    return Verdict(True, f"it has learnt the latest corrections, and nothing shows it to be worse: {reason}")


def judge_first(found: Counts, *, suggests_anything: bool) -> Verdict:
    """Whether a project's first model is served, from how it fared on the held-out documents."""
    remedy = "It needs more corrected tasks. Until then, memory suggests the phrases that were marked before."
    if not suggests_anything:
        return Verdict(False, "every label is still wrong more often than right", remedy)
    if found.gold and not found.correct:
        return Verdict(False, "it found nothing right in the held-out documents", remedy)
    return Verdict(True, "no model was serving")
