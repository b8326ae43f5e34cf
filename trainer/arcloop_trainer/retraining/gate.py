"""Which labels a candidate takes over. "Promotion" in docs/loop.md gives the rule in five sentences.

The gate sees no model, only what each predictor suggests for corrected documents that it has not learnt from.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from statistics import NormalDist

from arcloop.document import Document
from arcloop.models.config import Schema
from arcloop.predicting.by_label import arcs_among
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop_trainer.retraining.comparison import Tally, tallies

CHANCE = 1 / 40  # of calling a difference clear when there is none. The labels that are compared together share it


class Burden(Enum):
    """What a candidate must show to take a label from its holder."""

    CLEARLY_BETTER = auto()  # the holder knows more than the corrections hold, as a starter does
    AS_GOOD = auto()  # it learnt from the corrections too, in another way or from later ones
    NOT_WORSE = auto()  # it is an earlier model of the same kind, which has seen less


@dataclass(frozen=True, kw_only=True, eq=False)
class Contender:
    """A predictor that holds labels, or is after them."""

    name: str
    labels: frozenset[str]  # the mention labels, arc labels and attributes that it knows, and CODE if it gives codes
    suggested: Mapping[int, Document]  # by task, where it has not learnt from that
    burden: Burden = Burden.NOT_WORSE


class Outcome(Enum):
    """What became of some labels."""

    NEW = auto()  # nothing suggested them, and the candidate does
    NOT_READY = auto()  # nor does it
    TAKEN = auto()
    KEPT = auto()  # by their holder
    TOO_EARLY = auto()  # for the first model to lose them
    RETURNED = auto()  # to the first model


@dataclass(frozen=True)
class Decision:
    """`tally` compares the candidate with the `rival`, and `source` serves the labels from now on."""

    labels: frozenset[str]
    outcome: Outcome
    source: Contender | None
    rival: Contender | None
    tally: Tally


def is_clear(tally: Tally, n_compared: int = 1) -> bool:
    """Whether the difference, either way, is beyond luck for one among so many labels."""
    return abs(tally.z) > NormalDist().inv_cdf(1 - CHANCE / max(1, n_compared)) and tally.z * tally.lead > 0


def won(by_label: Mapping[str, Tally], burden: Burden) -> frozenset[str]:
    """The labels that a challenger wins. Each with a clear difference goes by itself, and the rest go together."""
    count = len(by_label)
    better = frozenset(label for label, tally in by_label.items() if is_clear(tally, count) and tally.lead > 0)
    rest = {label: tally for label, tally in by_label.items() if not is_clear(tally, count)}
    together = Tally.of_all(rest.values())
    if burden is Burden.CLEARLY_BETTER:
        passes = together.lead > 0 and is_clear(together, count)
    elif burden is Burden.AS_GOOD:
        passes = together.lead >= 0 and bool(together.tasks)
    else:
        passes = together.lead >= 0 or not (is_clear(together, count) or len(together.tasks) >= ENOUGH_DOCUMENTS)
    return better.union(rest) if passes else better


class Gate:
    """One candidate's examination on the `gold` of all corrections. `sources` ends as what is to serve each label."""

    def __init__(
        self, gold: Mapping[int, Document], schema: Schema, holders: Mapping[str, Contender], first: Contender | None
    ) -> None:
        self.gold, self.sources, self.first = gold, dict(holders), first
        self._mention_labels, self._arc_labels = frozenset(schema.mention_labels), frozenset(schema.relation_labels)

    def judge(self, candidate: Contender, withheld: Collection[str] = ()) -> list[Decision]:
        """`withheld` are those of its labels that it does not show, since they are wrong more often than right."""
        holders = dict(self.sources)
        decisions = [self._first_of_their_kind(candidate, candidate.labels - holders.keys(), withheld)]
        self._carry_out(decisions)
        # The first model comes last, so that its arcs are judged among the mentions that will be shown.
        for holder in sorted(dict.fromkeys(holders.values()), key=lambda holder: holder is self.first):
            held = frozenset(label for label in candidate.labels if holders.get(label) is holder)
            for labels in self._by_kind(held) if holder is self.first else [held]:
                decisions += self._carry_out(list(self._contest(candidate, holder, labels)))
        return [decision for decision in decisions if decision.labels]

    def _carry_out(self, decisions: list[Decision]) -> list[Decision]:
        self.sources |= {label: each.source for each in decisions for label in each.labels if each.source}
        return decisions

    def _by_kind(self, labels: frozenset[str]) -> list[frozenset[str]]:
        mentions, arcs = labels & self._mention_labels, labels & self._arc_labels
        return [mentions, arcs - mentions, labels - mentions - arcs]

    def _first_of_their_kind(self, candidate: Contender, labels: frozenset[str], withheld: Collection[str]) -> Decision:
        shown = labels.difference(withheld)
        cases = ((task, self.gold[task], own, own) for task, own in candidate.suggested.items() if task in self.gold)
        tally = Tally.of_all(tallies(cases, shown).values())
        has_mentions = bool(self.sources or shown & self._mention_labels)
        if shown and has_mentions and (tally.ours.correct or not tally.ours.gold):
            return Decision(labels, Outcome.NEW, candidate, None, tally)
        return Decision(labels, Outcome.NOT_READY, None, None, tally)

    def _contest(self, candidate: Contender, holder: Contender, labels: frozenset[str]) -> Iterator[Decision]:
        found = self._compare(candidate, holder, labels)
        taken = won(found, holder.burden)

        def decision(own: frozenset[str], outcome: Outcome, source: Contender) -> Decision:
            return Decision(own, outcome, source, holder, Tally.of_all(found[label] for label in own))

        if holder is self.first and len(self.gold) < ENOUGH_DOCUMENTS:  # scrambled gold could not be told yet
            yield decision(labels, Outcome.TOO_EARLY, holder)
            return
        lost: frozenset[str] = frozenset()
        if (first := self.first) and holder is not first:  # small losses would add up from one version to the next
            against_first = self._compare(candidate, first, labels & first.labels)
            lost = frozenset(against_first) - won(against_first, Burden.NOT_WORSE)
            tally = Tally.of_all(against_first[label] for label in lost)
            if Tally.of_all(self._compare(holder, first, lost).values()).lead < 0:
                yield Decision(lost, Outcome.RETURNED, first, first, tally)
            else:
                yield Decision(lost, Outcome.KEPT, holder, first, tally)
        yield decision(taken - lost, Outcome.TAKEN, candidate)
        yield decision(labels - taken - lost, Outcome.KEPT, holder)

    def _compare(self, ours: Contender, theirs: Contender, labels: frozenset[str]) -> dict[str, Tally]:
        """Each side's arcs are put among the mentions that would be shown with them."""
        beside = {label: self.sources[label] for label in self._mention_labels - labels if label in self.sources}
        beside = beside if labels & self._arc_labels else {}
        others = set(beside.values())

        def shown(side: Contender, task: int) -> Document:
            document = side.suggested[task]
            if others <= {side}:
                return document
            mentions = [mention for mention in document.mentions if mention.label not in beside]
            mentions += [m for other in others for m in other.suggested[task].mentions if beside.get(m.label) is other]
            return document.annotated(mentions, arcs_among(document, mentions))

        tasks = [task for task in self.gold if all(task in each.suggested for each in (ours, theirs, *others))]
        return tallies(((t, self.gold[t], shown(ours, t), shown(theirs, t)) for t in tasks if labels), labels)
