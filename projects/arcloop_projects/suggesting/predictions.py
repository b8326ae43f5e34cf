"""Putting suggestions into Label Studio, and choosing the version that it shows.

A prediction is changed in place and never deleted. Someone who has its task open can then still submit, and Label
Studio's database does not grow with each version.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop_labelstudio import payloads
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.connection import TITLE, backend_login, our_backend
from arcloop_labelstudio.records import Shown
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.shown import exact_digest, pack
from arcloop_labelstudio.tasks import IMPORTED_VERSION
from arcloop_projects.store import corrections, projects, queries, shown
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

Prediction = dict[str, Any]  # its `result`, `score` and `model_version`
_RANKED, _IN_ORDER = "Uncertainty sampling", "Sequential sampling"
# Importing predictions in bulk makes Label Studio count every task of the project again, which takes it minutes at
# 50,000. So they are sent one by one, unless there is one for every so many tasks.
_TASKS_PER_IMPORTED = 50


def digest_of(prediction: Prediction) -> str:
    """Equal for two predictions that would look the same and stand in the same place."""
    return json_digest([prediction.get(key) for key in ("result", "score", "model_version")], 16)


class Pusher:
    """Sends one project's suggestions. Only predictions that we made are changed: versions that begin with `ours`."""

    def __init__(
        self, database: Database, studio: LabelStudio, project: Project, config: LabelConfig, ours: tuple[str, ...]
    ) -> None:
        self.database, self.studio, self.project, self.config, self.ours = database, studio, project, config, ours
        self.dropped: set[int] = set()  # tasks for which Label Studio stored nothing

    @cached_property
    def _theirs(self) -> dict[str, Any]:
        return self.studio.project(self.project.number, "id,created_at,task_number")

    @cached_property
    def is_same_project(self) -> bool:
        """False if Label Studio was reinstalled, and the number is now another project's."""
        created = payloads.checked(payloads.Project, self._theirs).record().created
        return projects.is_same_creation(created, self.project.created)

    def outdated(self, front: Mapping[int, queries.Place]) -> list[int]:
        """The tasks whose prediction is no longer as we left it. They are noted as needing another push."""
        found = self.studio.predictions_of(self.project.number, front)
        stale = [
            task
            for task, place in front.items()
            if place.pushed not in [digest_of(item) for item in found.get(task, ())]
        ]
        with self.database.write() as db:
            corrections.mark_unsent(db, self.project.key, stale)
        return stale

    def push(self, suggestions: Sequence[tuple[Shown, Prediction]]) -> None:
        """Make each task's prediction this one. The store learns of it first, since an annotator may be quick."""
        wanted = {record.task: prediction for record, prediction in suggestions}
        existing = self._existing(wanted)
        self._keep_unrecorded(existing)
        with self.database.write() as db:
            if absent := wanted.keys() - existing.keys():
                corrections.mark_tasks_missing(db, self.project.key, absent)
                projects.update(db, self.project.key, read_wanted=True)
            shown.add(db, self.project.key, [record for record, _ in suggestions if record.task in existing])
        lacking = [task for task, own in existing.items() if not self._change(task, own, wanted[task])]
        self._create({task: wanted[task] for task in lacking})
        with self.database.write() as db:
            stored = {task: digest_of(wanted[task]) for task in existing if task not in self.dropped}
            corrections.mark_pushed(db, self.project.key, stored, suggestions[0][0].version)
            corrections.mark_unpushed(db, self.project.key, self.dropped)

    def _existing(self, wanted: dict[int, Prediction]) -> dict[int, list[dict[str, Any]]]:
        """From each task that Label Studio still has to our predictions there. Its id alone does not show that."""
        with self.database.read() as db:
            places, stamps = queries.places(db, self.project.key, wanted), queries.stamps(db, self.project.key, wanted)
        found = {}
        for there in self.studio.tasks_by_id(self.project.number, wanted, "id,created_at,predictions"):
            record = payloads.checked(payloads.Task, there).record()
            if (task := record.id) in places and not corrections.is_another(record, stamps[task].task):
                names = {*places[task].versions, wanted[task]["model_version"]}
                versions = ((item, str(item.get("model_version"))) for item in there["predictions"])
                found[task] = [item for item, version in versions if version in names or version.startswith(self.ours)]
        return found

    def _keep_unrecorded(self, existing: dict[int, list[dict[str, Any]]]) -> None:
        """Before a prediction that the store has no record of is changed, keep it: someone may have it open."""
        with self.database.read() as db:
            recorded = shown.latest(db, self.project.key, existing)
            tasks = queries.live_tasks(
                db, self.project.key, (t for t, own in existing.items() if own and t not in recorded)
            )
        records = []
        for task in tasks:
            newest, text = max(existing[task.id], key=lambda item: item["id"]), self.config.text_of(task.data) or ""
            packed = pack(read_result(newest["result"], text, self.config)[0])
            digest, version = exact_digest(text), newest["model_version"]
            records.append(
                Shown(task=task.id, version=version, digest=digest, document=packed, unaided=packed, score=1)
            )
        if records:
            with self.database.write() as db:
                shown.add(db, self.project.key, records)

    def _create(self, wanted: dict[int, Prediction]) -> None:
        """Give these tasks their first prediction."""
        new = [{"task": task, **prediction} for task, prediction in wanted.items()]
        if new and (self._theirs.get("task_number") or 0) <= _TASKS_PER_IMPORTED * len(new):
            if self.studio.import_predictions(self.project.number, new) < len(new):
                self.dropped |= {task for task, own in self._existing(wanted).items() if not own}
            return
        for prediction in new:
            try:
                self.studio.call("POST", "/api/predictions/", prediction)
            except LabelStudioError as error:
                if error.status != 400:
                    raise
                self.dropped.add(prediction["task"])

    def _change(self, task: int, own: Sequence[dict[str, Any]], wanted: Prediction) -> bool:
        """Change all of the task's predictions, which the editor offers as tabs. False if it has none."""
        n_current = 0
        for prediction in own:
            try:
                if digest_of(prediction) != digest_of(wanted):
                    self.studio.call("PATCH", f"/api/predictions/{prediction['id']}/", {"task": task, **wanted})
                n_current += 1
            except LabelStudioError as error:
                if error.status == 400:
                    self.dropped.add(task)
                    return True
                if error.status != 404:  # which means that it was deleted just now
                    raise
        return n_current > 0


def show_version(
    studio: LabelStudio, settings: Settings, number: int, version: str | None, *, ranked: bool, on_demand: bool
) -> None:
    """Have the labelling stream show this version's predictions, or with None whatever /predict gives.

    A project that is set to a version shows its stored predictions, even while the backend is down, but never asks for
    more. It asks if the backend is named after the version too, which `on_demand` does for tasks beyond the front.
    """
    backend = our_backend(studio, number, settings.backend_url)
    title = version if version and on_demand else TITLE
    if backend and backend["title"] != title and settings.secret:
        renamed = {"project": number, "url": backend["url"], "title": title, **backend_login(settings.secret)}
        studio.call("PATCH", f"/api/ml/{backend['id']}", renamed)
    project = studio.project(number, "model_version,show_collab_predictions,sampling")
    wanted: dict[str, Any] = {}
    if version:
        wanted = {"model_version": version, "show_collab_predictions": True}
        if ranked or project.get("sampling") == _RANKED:
            wanted["sampling"] = _RANKED if ranked else _IN_ORDER
    elif backend and project.get("model_version") != IMPORTED_VERSION:
        wanted = {"model_version": TITLE}
    if any(project.get(name) != value for name, value in wanted.items()):
        studio.call("PATCH", f"/api/projects/{number}/", wanted, include="id")
