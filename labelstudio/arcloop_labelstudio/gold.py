"""From a task's annotations to its gold document, by the one rule that export and training share.

Gold is settled, read work. A task that is not has a document all the same, and says why it is `unsettled`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from arcloop.document import CODE, Document
from arcloop.scoring.agreement import agreement
from arcloop.scoring.differences import Vote, vote
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.submission import Submission, Unsettled, read_annotation
from arcloop_labelstudio.tasks import name_of


class Rule(StrEnum):
    """How a task's document was chosen."""

    GROUND_TRUTH = "ground truth"  # a lead's verdict, or the annotation that has the star
    ONE_ANNOTATOR = "one annotator"
    AGREEMENT = "agreement"
    MAJORITY = "majority"  # at every difference, more than half chose the same
    LATEST = "latest"  # wherever there is no majority, so the task is disputed


@dataclass(frozen=True, kw_only=True)
class GoldTask:
    """A task that someone has reviewed, with the document that export writes for it."""

    id: int
    data: dict[str, Any]
    submissions: list[Submission]  # each annotator's latest, the oldest first
    used: list[Submission]  # those that made the document
    vote: Vote  # among those
    created: float = 0.0
    verdict: Submission | None = None  # with which the lead settled a dispute. It is `used`, and is nobody's own

    @property
    def document(self) -> Document:
        """Gold, unless the task is `unsettled`."""
        return self.vote.document

    @property
    def rule(self) -> Rule:
        """Only GROUND_TRUTH is a person's decision, which can be taken back."""
        if len(self.used) == 1:
            return Rule.GROUND_TRUTH if self.used[0].annotation.ground_truth else Rule.ONE_ANNOTATOR
        return Rule.LATEST if self.is_disputed else Rule.MAJORITY if self.vote.n_differences else Rule.AGREEMENT

    @property
    def is_disputed(self) -> bool:
        """Whether its annotators differ, and neither the lead nor a majority has decided."""
        return bool(self.vote.undecided)

    @property
    def flawed(self) -> list[Submission]:
        """The submissions that keep it out of the gold. There are none if a majority is sound."""
        found = [submission for submission in self.used if submission.flaw]
        return found if 2 * len(found) >= len(self.used) else []

    @property
    def unsettled(self) -> Unsettled | None:
        """Why it is not gold yet. Of several reasons, the one to mend first."""
        flaws = {submission.flaw for submission in self.flawed} | ({Unsettled.DISPUTED} if self.is_disputed else set())
        return next((reason for reason in Unsettled if reason in flaws), None)

    def versions_aside(self) -> list[tuple[str, Document, list[Submission]]]:
        """What is written beside the gold for an unsettled task: a sub-folder, a document, and what made that."""
        if not self.is_disputed:
            return [(str(self.unsettled), self.document, self.used)]
        return [(f"{self.unsettled}/{own.folder}", own.document, [own]) for own in self.used]

    def as_evidence(self) -> "GoldTask | None":
        """What may be learnt from the task, if anything: its sound submissions, on the labels that are not disputed."""
        ruled = self.rule == Rule.GROUND_TRUTH
        sound = [own.without_guesses() for own in (self.used if ruled else self.submissions) if not own.flaw]
        if not sound:
            return None
        used = _with_a_say(sound)
        is_same = len(used) == len(self.used) and all(map(lambda one, other: one is other, used, self.used))
        found = self.vote if is_same else vote([own.document for own in used])
        if found.undecided:
            found = replace(found, document=_undisputed(found), undecided=[])
            if found.document.unchecked.issuperset(used[-1].config.mention_labels.values()):
                return None
        return replace(self, used=used, vote=found)


def _undisputed(found: Vote) -> Document:
    """The document with every label that is in dispute `unchecked`, so that it teaches neither side."""
    document = found.document
    labels = {label for difference in found.undecided for label in difference.labels} - {CODE}
    uncoded = {difference.about[0] for difference in found.undecided if difference.attribute == CODE}
    labels |= {arc.label for arc in document.relations if not labels.isdisjoint((arc.source.label, arc.target.label))}
    becomes = {
        mention: None
        if mention.label in labels
        else mention.with_attributes(
            {
                name: value
                for name, value in mention.all_attributes.items()
                if name not in labels and not (name == CODE and mention in uncoded)
            }
        )
        for mention in document.mentions
    }
    arcs = tuple(arc for arc in document.relations if arc.label not in labels)
    return replace(document, relations=arcs, unchecked=document.unchecked | labels).with_mentions(becomes)


def _with_a_say(submissions: Sequence[Submission]) -> list[Submission]:
    """Ground truth outranks what a reviewer accepted, that outranks the rest, and unread work comes last."""
    if truths := [own for own in submissions if own.annotation.ground_truth]:
        # Label Studio keeps one star to a task, but its importer gives one to all that it imports.
        return truths if all(own.annotation.made_as_truth for own in truths) else truths[-1:]
    accepted = [own for own in submissions if own.annotation.accepted]
    read = [own for own in submissions if own.flaw not in (Unsettled.HASTY, Unsettled.SCRAMBLED)]
    return accepted or read or list(submissions)


def _verdicts_among(reviewed: Sequence[AnnotationRecord]) -> list[AnnotationRecord]:
    """Those that were made as ground truth after two people had annotated the task, even if edited since.

    They are nobody's own work: the lead may be one of the two, and a verdict must not count as agreement.
    """

    def n_earlier(verdict: AnnotationRecord) -> int:
        return len({a.annotator for a in reviewed if a.id < verdict.id and not a.made_as_truth})

    return [annotation for annotation in reviewed if annotation.made_as_truth and n_earlier(annotation) > 1]


def gold_of(
    task_id: int, data: dict[str, Any], annotations: Iterable[AnnotationRecord], config: LabelConfig
) -> GoldTask | None:
    """None if nobody has reviewed the task, or it has no text."""
    reviewed = sorted((a for a in annotations if a.is_gold), key=lambda a: (a.updated, a.id))
    if not reviewed or (text := config.text_of(data)) is None:
        return None

    def read(annotation: AnnotationRecord) -> Submission:
        return read_annotation(annotation, Document(name=name_of(data, task_id), text=text), config, data)

    verdicts = _verdicts_among(reviewed)
    own = [annotation for annotation in reviewed if annotation not in verdicts]
    latest = {a.annotator: a for a in sorted(own, key=lambda a: (a.ground_truth, bool(a.accepted)))}
    submissions, verdict = [read(a) for a in own if latest[a.annotator] is a], None
    if in_force := [annotation for annotation in verdicts if annotation.ground_truth]:
        # The lead chose among the submissions, so a label that none of them was offered is still unchecked.
        offered = config.names - frozenset.intersection(*(each.document.unchecked for each in submissions))
        verdict = read(replace(in_force[-1], offered=sorted(offered), seconds=None))
    used = [verdict] if verdict else _with_a_say(submissions)
    found = vote([each.document for each in used])
    return GoldTask(id=task_id, data=data, submissions=submissions, used=used, vote=found, verdict=verdict)


def reasons_in_words(counts: Counter[Unsettled]) -> str:
    """As in "2 disputed, 1 hasty"."""
    return ", ".join(f"{count} {reason}" for reason, count in counts.most_common())


def agreement_of(tasks: Iterable[GoldTask]) -> dict[str, Any]:
    """How far annotators agree on the tasks that several have done. A settled task counts, but is not `disputed`."""
    disputed = set()

    def versions(task: GoldTask) -> dict[str, Document]:
        if task.is_disputed:
            disputed.add(task.id)
        return {str(submission.annotation.annotator): submission.document for submission in task.submissions}

    report = agreement((task.id, versions(task)) for task in tasks)
    return report | {"disputed": [item for item in report["disputed"] if item["task"] in disputed]}
