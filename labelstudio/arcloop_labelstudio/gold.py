"""From a task's annotations to its gold document, by the one rule that export and training share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.scoring.agreement import agreement
from arcloop.scoring.voting import settle
from arcloop.store import corrections
from arcloop.store.records import AnnotationRecord, Project
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.tasks import name_of


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One annotator's latest word on a task."""

    annotation: AnnotationRecord
    document: Document
    faults: list[str]


@dataclass(frozen=True, kw_only=True)
class GoldTask:
    id: int
    data: dict[str, Any]
    readings: list[Reading]  # oldest first
    used: list[Reading]  # those that made the document
    document: Document
    rule: str


def gold_of(
    task_id: int, data: dict[str, Any], annotations: Iterable[AnnotationRecord], config: LabelConfig
) -> GoldTask | None:
    """The annotation marked ground truth, else a majority, else the latest. None if nobody reviewed the task."""
    reviewed = sorted((a for a in annotations if a.is_gold), key=lambda a: (a.updated, a.id))
    if not reviewed or (text := config.text_of(data)) is None:
        return None
    latest = {a.annotator: a for a in sorted(reviewed, key=lambda a: a.ground_truth)}
    readings = [_read(a, text, name_of(data, task_id), config) for a in reviewed if latest[a.annotator] is a]
    used: Sequence[Reading] = [reading for reading in readings if reading.annotation.ground_truth][-1:]
    rule = "ground truth" if used else "majority" if len(readings) > 2 else "latest"
    used = used or (readings if rule == "majority" else readings[-1:])
    document = settle([reading.document for reading in used])
    return GoldTask(id=task_id, data=data, readings=readings, used=list(used), document=document, rule=rule)


def gold_tasks(db: Connection, project: Project) -> list[GoldTask]:
    """The project's reviewed tasks, by id."""
    config, annotations = read_config(project.label_config), corrections.annotations_by_task(db, project.key)
    found = (
        gold_of(task.id, task.data, annotations.get(task.id, ()), config)
        for task in corrections.live_tasks(db, project.key)
    )
    return [task for task in found if task]


def agreement_of(tasks: Iterable[GoldTask]) -> dict[str, Any]:
    return agreement((task.id, {str(r.annotation.annotator): r.document for r in task.readings}) for task in tasks)


def _read(annotation: AnnotationRecord, text: str, name: str, config: LabelConfig) -> Reading:
    document, faults = read_result(annotation.result, text, config, name)
    if annotation.offered is not None:
        used = {mention.label for mention in document.mentions} | {arc.label for arc in document.relations}
        document = replace(document, unchecked=config.names - set(annotation.offered) - used)
    return Reading(annotation=annotation, document=document, faults=faults)
