"""Rewriting a project's tasks in Label Studio under the present names of its labels.

At any write to an annotation, Label Studio deletes its drafts and notes a new time and editor. So the drafts are
detached meanwhile, and the result gets a stamp with the time at which its annotator saved it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from arcloop.formats.brat.renaming import renamed_ann
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.payloads import Annotation, checked
from arcloop_labelstudio.results.former import guesses_renamed, with_present_names
from arcloop_labelstudio.results.guesses import stamped
from arcloop_labelstudio.tasks import BRAT
from arcloop_projects.relabelling.journal import Journal
from arcloop_projects.store import relabelling
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

Task = dict[str, Any]  # as `whole_tasks` gives it


def whole_tasks(studio: LabelStudio, number: int) -> Iterator[tuple[Task, int]]:
    """Each task with its annotations, its predictions and everyone's drafts, and the number of tasks."""
    for page, total in studio.whole_task_pages(number):
        for task in page:
            yield task | {"drafts": studio.drafts(task["id"]) if task.get("draft_exists", True) else []}, total


def _renamed_data(data: dict[str, Any], config: LabelConfig) -> dict[str, Any]:
    """An imported task keeps its BRAT lines, from which export restores events and notes."""
    if not isinstance(ann := data.get(BRAT), str) or any(text.field == BRAT for text in config.texts):
        return data
    return data | {BRAT: renamed_ann(ann, config.former.label, config.former.value)}


def _outdated(task: Task, kind: str, config: LabelConfig) -> list[dict[str, Any]]:
    return [own for own in task[kind] if with_present_names(own.get("result"), config) != own.get("result")]


def to_rewrite(task: Task, config: LabelConfig) -> Counter[str]:
    """How many of the task's annotations, drafts and predictions have a former name, and whether its own data has."""
    counts = Counter({kind: len(_outdated(task, kind, config)) for kind in ("annotations", "drafts", "predictions")})
    return counts + Counter(tasks=int(_renamed_data(task["data"], config) != task["data"]))


@dataclass(frozen=True)
class Rewriter:
    """Each thing is read again just before it is written, since annotators may be at work."""

    database: Database
    studio: LabelStudio
    project: Project
    config: LabelConfig
    journal: Journal

    def rewrite(self, task: Task) -> None:
        """All that `to_rewrite` counts."""
        for kind in ("drafts", "predictions"):
            for own in _outdated(task, kind, self.config):
                if found := self.studio.find(path := f"/api/{kind}/{own['id']}/"):
                    owner = {"task": task["id"]} if kind == "predictions" else {}
                    self._patch(path, owner | {"result": with_present_names(found["result"], self.config)})
        for annotation in _outdated(task, "annotations", self.config):
            with self._drafts_detached(task["id"], annotation["id"]):
                self._rewrite_annotation(task["id"], annotation["id"])
        if _renamed_data(task["data"], self.config) != task["data"]:
            for found in self.studio.tasks_by_id(self.project.number, [task["id"]], "id,data"):
                data = _renamed_data(found["data"], self.config)
                with self.database.write() as db:
                    relabelling.expect_data(db, self.project.key, task["id"], found["data"], data)
                self._patch(f"/api/tasks/{task['id']}/", {"data": data})

    def _rewrite_annotation(self, task: int, id_: int) -> None:
        """Should its annotator save in the instant before the write, the store keeps their work for `recover`."""
        if not (found := self.studio.find(path := f"/api/annotations/{id_}/")):
            return
        record = checked(Annotation, found).record(task)
        result, guesses = with_present_names(record.result, self.config), record.guesses or ()
        with self.database.write() as db:
            relabelling.expect_result(db, self.project.key, record, result)
        # A prediction that was made an annotation in bulk is known by having no editor, which it is about to get.
        unreviewed = {"bulk_created": True} if record.unreviewed else {}
        self._patch(
            path, {"result": stamped(result, record.updated, guesses_renamed(guesses, self.config))} | unreviewed
        )

    def _patch(self, path: str, body: dict[str, Any]) -> None:
        try:
            self.studio.call("PATCH", path, body)
        except LabelStudioError as error:
            if error.status != 404:  # which means that it was deleted just now
                raise

    @contextmanager
    def _drafts_detached(self, task: int, annotation: int) -> Iterator[None]:
        if drafts := [draft["id"] for draft in self.studio.drafts(task) if draft["annotation"] == annotation]:
            self.journal.detached |= dict.fromkeys(drafts, annotation)
            self.journal.save()
        try:
            for draft in drafts:
                self._patch(f"/api/drafts/{draft}/", {"annotation": None})
            yield
        finally:
            self.attach_drafts()

    def attach_drafts(self) -> None:
        """Give back to their annotations the drafts that are detached, also by a run that was killed."""
        for draft, annotation in list(self.journal.detached.items()):
            found, owner = (
                self.studio.find(f"/api/{path}/") for path in (f"drafts/{draft}", f"annotations/{annotation}")
            )
            if found and owner and found["task"] == owner["task"]:
                self._patch(f"/api/drafts/{draft}/", {"annotation": annotation})
            del self.journal.detached[draft]
            self.journal.save()
