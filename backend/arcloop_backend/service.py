"""What the backend does, apart from HTTP. The Flask app and the label-studio-ml adapter both call this."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from arcloop.errors import FormatError
from arcloop.settings import load_settings
from arcloop.store import projects, runs
from arcloop.store.database import Database
from arcloop.store.records import ProjectRecord
from arcloop_backend.predictor import Predictor
from arcloop_backend.protocol import Busy, Predict, Setup, TooLarge
from arcloop_labelstudio.config.reader import LabelConfig, read_config
from arcloop_labelstudio.intake import take_event
from arcloop_labelstudio.payloads import Event, checked
from arcloop_labelstudio.results.writer import write_result
from arcloop_trainer.suggesting.choice import UNTRAINED, Served, served
from arcloop_trainer.suggesting.ranking import usefulness
from arcloop_trainer.suggesting.tasks import assess_tasks, task_score

log = logging.getLogger(__name__)
MAX_PREDICTING = 40  # fewer than the server's threads, so that webhooks and /health always find one
_MAX_ANNOUNCED = 256


class Service:
    def __init__(self, home: Path | None, environ: Mapping[str, str]) -> None:
        self._environ = dict(environ)
        self.settings = load_settings(home, self._environ)
        self.database = Database(self.settings.database)
        self.predictor = Predictor(self.settings.device)
        self.stale: set[int] = set()  # numbers of the projects to read again soon
        self._announced: OrderedDict[tuple[int, int] | None, str] = OrderedDict()  # configs seen in /setup
        self._predicting = threading.BoundedSemaphore(MAX_PREDICTING)

    def reload_settings(self) -> None:
        """Take up what `arcloop connect` saved, without a restart. A secret is never taken away."""
        fresh = load_settings(self.settings.home, self._environ)
        self.settings = fresh.model_copy(update={"secret": fresh.secret or self.settings.secret})

    def _served(self, identity: tuple[int, int] | None, xml: str | None) -> tuple[Served, LabelConfig]:
        with self.database.read() as db:
            project = projects.find(db, *identity) if identity else None
            if not (xml := xml or self._announced.get(identity) or (project.label_config if project else None)):
                raise FormatError(
                    "label_config: the request has no labelling config, and none is known for this project."
                )
            config = read_config(xml)
            return served(db, self.settings, project, config), config

    def setup(self, body: object) -> dict[str, str]:
        """Reads one row and loads nothing, so it answers at once."""
        request = checked(Setup, body)
        identity = request.identity()
        serving, _ = self._served(identity, request.label_config)
        if request.label_config and self._announced.get(identity) != request.label_config:
            self._announced[identity] = request.label_config
            self.stale.update(identity[:1] if identity else ())
            if len(self._announced) > _MAX_ANNOUNCED:
                self._announced.popitem(last=False)
        if serving.folder:
            self.predictor.warm(serving.folder, serving.version)
        return {"model_version": serving.version}

    def predict(self, body: object) -> dict[str, Any]:
        request = checked(Predict, body)
        if len(request.tasks) > self.settings.max_tasks:
            raise TooLarge(
                f"The request has {len(request.tasks)} tasks; the limit is {self.settings.max_tasks} (max_tasks)."
            )
        if request.tasks and not any(isinstance(task, dict) for task in request.tasks):
            raise FormatError("tasks.0: expected an object with `data`.")
        serving, config = self._served(request.identity(), request.label_config)
        assess = (
            partial(self.predictor.assess, serving.folder, serving.version, serving.settings.thresholds)
            if serving.folder
            else None
        )
        shaped = (task if isinstance(task, dict) else {} for task in request.tasks)
        tasks = [(task["id"] if type(task.get("id")) is int else None, task.get("data")) for task in shaped]
        if not self._predicting.acquire(blocking=False):
            raise Busy(f"{MAX_PREDICTING} predictions are under way already. Try again shortly.")
        try:
            found = assess_tasks(tasks, config, assess, self.settings.max_text_length)
        finally:
            self._predicting.release()
        results = [
            {
                "result": write_result(item.document, config),
                "score": task_score(value),
                "model_version": serving.version,
            }
            for item, value in zip(found, usefulness(found, (), serving.settings.order), strict=True)
        ]
        return {"results": results, "model_version": serving.version}

    def take(self, body: object) -> dict[str, str]:
        """Returns once the event is on disk. It does no model or Redis work."""
        event = checked(Event, body)
        project = take_event(self.database, event)
        if project and (event.action == "TASKS_CREATED" or project.synced is None):
            self.stale.add(project.number)  # annotations that were imported with the tasks send no event
        return {"status": "stored" if project else "ignored"}

    def train(self, body: object) -> dict[str, str]:
        """/train names its project as /predict does, or as an event does."""
        if isinstance(body, dict) and isinstance(body.get("project"), dict):
            return self.take({"action": "START_TRAINING", "project": body["project"]})
        request = checked(Setup, body)
        if not (identity := request.identity()):
            raise FormatError("project: expected the project's number.")
        with self.database.write() as db:
            project = projects.find(db, *identity) or projects.register(
                db, ProjectRecord(number=identity[0], created=identity[1])
            )
            runs.request_run(db, project.key, "Start Training")
        return {"status": "stored"}

    def versions(self) -> list[str]:
        """Label Studio does not say which project it asks for, so these are the ones now serving any."""
        with self.database.read() as db:
            known = {(project.number, project.created) for project in projects.all_projects(db)}
        names = set()
        for identity in known | set(self._announced):
            try:
                names.add(self._served(identity, None)[0].version)
            except FormatError:
                continue  # a project whose config is not for text has no version
        return sorted(names) or [UNTRAINED]
