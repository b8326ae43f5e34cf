"""The gate's decisions in a lead's words. They are stored, so they speak of the run and not of the present."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from arcloop.models.sources import source_title
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop_trainer.retraining.comparison import Tally
from arcloop_trainer.retraining.gate import Burden, Decision, Outcome, is_clear

_CHANGES = (Outcome.NEW, Outcome.TAKEN, Outcome.RETURNED)
_N_NAMED = 5  # labels in a list


@dataclass(frozen=True)
class Verdict:
    """A version is `promoted` if it changes where any label comes from. `remedy` says what would change a refusal."""

    promoted: bool
    reason: str
    remedy: str = ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _listed(labels: Collection[str]) -> str:
    names = sorted(labels)
    if len(names) > _N_NAMED:
        return f"{', '.join(names[: _N_NAMED - 2])} and {len(names) - _N_NAMED + 2} more labels"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _evidence(tally: Tally) -> str:
    if not tally.tasks:
        return "no document was new to both"
    documents = _count(len(tally.tasks), "document")
    if not tally.n_mended + tally.n_made:
        return f"the same suggestions in {documents}"
    counts = f"{_count(tally.n_mended, 'mistake')} mended and {tally.n_made} made in {documents}"
    if (tally.n_mended - tally.n_made) * tally.lead > 0:
        return counts
    # F1 decides, and to F1 a right suggestion may be worth more than a wrong one costs.
    return f"{counts}, but {tally.ours.correct} right suggestions against {tally.theirs.correct}"


def _clause(decision: Decision, withheld: Collection[str]) -> str:
    labels, tally, rival = _listed(decision.labels), decision.tally, decision.rival
    if not rival:
        if decision.outcome is Outcome.NEW:
            return f"it adds {_listed(decision.labels.difference(withheld))}"
        if tally.ours.gold and not tally.ours.correct:
            return f"it found no right {labels} in documents that it had not learnt from"
        return f"it is still wrong more often than right about {labels}"
    other = source_title(rival.name)
    if decision.outcome is Outcome.TOO_EARLY:
        return f"there were fewer than {ENOUGH_DOCUMENTS} corrections, too few to take a label from {other}"
    if decision.outcome is Outcome.RETURNED:
        return f"{labels} went back to {other}, which was better than it and than the version that served"
    if decision.outcome is Outcome.KEPT:
        had_to_beat_it = rival is decision.source and rival.burden is Burden.CLEARLY_BETTER
        is_worse = tally.lead < 0 and (not had_to_beat_it or is_clear(tally))
        standing = "worse than" if is_worse else "not clearly better than"
    elif tally.lead > 0:
        standing = "better than"
    else:
        standing = "as good as" if tally.lead == 0 else "not clearly worse than"
    return f"it is {standing} {other} at {labels} ({_evidence(tally)})"


def _joined(decisions: Sequence[Decision]) -> list[Decision]:
    """One for each outcome and rival, the changes first."""
    groups: dict[tuple[object, ...], list[Decision]] = {}
    for each in sorted(decisions, key=lambda each: each.outcome not in _CHANGES):
        groups.setdefault((each.outcome, each.source, each.rival), []).append(each)
    return [
        Decision(
            frozenset().union(*(each.labels for each in own)),
            own[0].outcome,
            own[0].source,
            own[0].rival,
            Tally.of_all(each.tally for each in own),
        )
        for own in groups.values()
    ]


def verdict_on(decisions: Sequence[Decision], withheld: Collection[str]) -> Verdict:
    """All of a run's decisions in one sentence."""
    promoted = any(each.outcome in _CHANGES for each in decisions)
    told = [each for each in _joined(decisions) if not (promoted and each.outcome is Outcome.NOT_READY)]
    reason = "; ".join(_clause(decision, withheld) for decision in told)
    return Verdict(promoted, reason, "" if promoted else "No correction is lost: later runs learn from them all.")
