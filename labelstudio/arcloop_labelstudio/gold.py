"""From a task's annotations to its gold document, by the one rule that export and training share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arcloop.document import Document
from arcloop.scoring.agreement import agreement
from arcloop.scoring.voting import settle
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.reading import Reading, read_annotation
from arcloop_labelstudio.records import AnnotationRecord
from arcloop_labelstudio.tasks import name_of


@dataclass(frozen=True, kw_only=True)
class GoldTask:
    """A task that someone has reviewed, with the document that export writes for it."""

    id: int
    data: dict[str, Any]
    readings: list[Reading]  # each annotator's latest, the oldest first
    used: list[Reading]  # those that made the document
    document: Document
    rule: str
    created: float = 0.0
    verdict: Reading | None = None  # what the lead settled a dispute with. It is `used`, but is none of the `readings`

    @property
    def is_settled(self) -> bool:
        """Whether an annotation is marked as ground truth, which ends any dispute."""
        return self.used[-1].annotation.ground_truth

    def as_evidence(self) -> "GoldTask | None":
        """The task by the same rule, less the readings that nothing may be learnt from. None if that leaves none."""
        trusted = [reading.without_guesses() for reading in self.readings if not reading.distrust]
        if self.verdict:
            verdict = self.verdict.without_guesses()
            return None if verdict.distrust else replace(self, readings=trusted, **_settled([verdict]))
        if len(trusted) == len(self.readings) and not any(reading.guessed for reading in self.readings):
            return self
        return replace(self, readings=trusted, **_settled(trusted)) if trusted else None


def _settled(readings: Sequence[Reading]) -> dict[str, Any]:
    """A GoldTask's `used`, `document` and `rule`."""
    if truths := [reading for reading in readings if reading.annotation.ground_truth]:
        rule, used = "ground truth", truths[-1:]
    elif len(readings) > 2:
        rule, used = "majority", list(readings)
    else:
        rule, used = "latest", [readings[-1]]
    return {"used": used, "document": settle([reading.document for reading in used]), "rule": rule}


def _verdict_among(reviewed: Sequence[AnnotationRecord]) -> AnnotationRecord | None:
    """Ground truth that was added outside the editor, after two people had annotated the task.

    It is nobody's own reading: the lead may be one of the two, and it must not count as agreement.
    """
    truth = next((a for a in reversed(reviewed) if a.ground_truth), None)
    if truth and truth.seconds is None and len({a.annotator for a in reviewed if a.id < truth.id}) > 1:
        return truth
    return None


def gold_of(
    task_id: int, data: dict[str, Any], annotations: Iterable[AnnotationRecord], config: LabelConfig
) -> GoldTask | None:
    """The annotation marked ground truth, else a majority, else the latest. None if nobody reviewed the task."""
    reviewed = sorted((a for a in annotations if a.is_gold), key=lambda a: (a.updated, a.id))
    if not reviewed or (text := config.text_of(data)) is None:
        return None
    if settling := _verdict_among(reviewed):
        reviewed.remove(settling)
    latest = {a.annotator: a for a in sorted(reviewed, key=lambda a: a.ground_truth)}
    readings = [read_annotation(a, text, name_of(data, task_id), config) for a in reviewed if latest[a.annotator] is a]
    if not settling:
        return GoldTask(id=task_id, data=data, readings=readings, **_settled(readings))
    # The lead chose among the readings, so a label that none of them was offered is still unchecked.
    offered = config.names - frozenset.intersection(*(reading.document.unchecked for reading in readings))
    verdict = read_annotation(replace(settling, offered=sorted(offered)), text, name_of(data, task_id), config)
    return GoldTask(id=task_id, data=data, readings=readings, verdict=verdict, **_settled([verdict]))


def agreement_of(tasks: Iterable[GoldTask]) -> dict[str, Any]:
    """How far annotators agree on the tasks that several have done. A settled task counts, but is not `disputed`."""
    settled = set()

    def versions(task: GoldTask) -> dict[str, Document]:
        if task.is_settled:
            settled.add(task.id)
        return {str(reading.annotation.annotator): reading.document for reading in task.readings}

    report = agreement((task.id, versions(task)) for task in tasks)
    return report | {"disputed": [item for item in report["disputed"] if item["task"] not in settled]}
