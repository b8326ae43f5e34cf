"""What the backend does, apart from HTTP. The Flask app and the label-studio-ml adapter both call this."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from arcloop.document import Document
from arcloop.errors import FormatError, ModelError
from arcloop.settings import load_settings
from arcloop.system.spool import Spool
from arcloop_backend.bodies import apart, pages
from arcloop_backend.model_pool import Lane, ModelPool
from arcloop_backend.protocol import Busy, Predict, Setup, TooLarge
from arcloop_labelstudio.config.reader import LabelConfig, require_servable
from arcloop_labelstudio.editor import questions
from arcloop_labelstudio.payloads import Event, checked
from arcloop_labelstudio.records import ProjectRecord
from arcloop_labelstudio.results.live import LiveSuggestions
from arcloop_projects.config import unshown_codes, with_terminology
from arcloop_projects.intake.events import take_event, take_in_pages
from arcloop_projects.memory.memories import Memories
from arcloop_projects.store import corrections, projects, runs, shown
from arcloop_projects.store.database import Database, StoreError
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import UNTRAINED, Served, replace_damaged, served
from arcloop_projects.suggesting.ranking import Ranking
from arcloop_projects.suggesting.tasks import Task, TaskSuggester, TaskSuggestion, is_blind, why_unreadable

log = logging.getLogger(__name__)
MAX_PREDICTING = 40  # fewer than the server's threads, so that webhooks and /health always find one
_MAX_ANNOUNCED = 256
_FEW_TASKS = 20  # a request for so few comes from an annotator, and not from "Retrieve Predictions"
Result = TypeVar("Result")


def _id_and_data(task: object) -> Task:
    if not isinstance(task, dict):
        return None, None
    id_ = task.get("id")
    return id_ if type(id_) is int and 0 <= id_ < 2**63 else None, task.get("data")


class Service:
    """One backend's settings, store and models."""

    def __init__(self, home: Path | None, environ: Mapping[str, str]) -> None:
        self._environ = dict(environ)
        self.settings = load_settings(home, self._environ)
        self.database = Database(self.settings.database)
        self.models = ModelPool(self.settings.device)
        self._memories, self._live = Memories(), LiveSuggestions()
        self.opened: set[tuple[int, int]] = set()  # the projects that have called /setup since the syncer last looked
        self._announced: OrderedDict[tuple[int, int] | None, str] = OrderedDict()  # configs seen in /setup
        self._predicting = threading.BoundedSemaphore(MAX_PREDICTING)

    def reload_settings(self) -> None:
        """Take up what `arcloop connect` saved, without a restart. A secret is never taken away."""
        fresh = load_settings(self.settings.home, self._environ)
        fresh = fresh.model_copy(update={"secret": fresh.secret or self.settings.secret})
        if fresh != self.settings:  # the threads tell a change by the object
            self.settings = fresh

    def _find(self, identity: tuple[int, int] | None, xml: str | None) -> tuple[Project | None, str]:
        """The stored project, and the labelling config that the request has or else the one known."""
        with self.database.read() as db:
            project = projects.find(db, *identity) if identity else None
        if not (xml := xml or self._announced.get(identity) or (project.label_config if project else None)):
            raise FormatError("label_config: the request has no labelling config, and none is known for this project.")
        return project, xml

    def _served(self, identity: tuple[int, int] | None, xml: str | None) -> Served:
        project, xml = self._find(identity, xml)
        with self.database.read() as db:
            return served(db, self.settings, project, require_servable(xml))

    def suggester(self, project: Project | None, config: LabelConfig, lane: Lane | None = None) -> TaskSuggester:
        """The project's suggester, with every correction up to the project's revision in its memory."""
        open_model = partial(self.models.open, lane=lane)
        return TaskSuggester(self.database, self.settings, project, config, open_model, self._memories)

    def name_arcs(self, serving: Served, documents: Sequence[Document]) -> list[Document]:
        """The documents with the served model's names on their arcs, or as they are if there is no model."""
        handle = self.models.open(serving)
        return self.models.model(handle.key).name_arcs(documents) if handle else list(documents)

    def with_good_model(self, project: Project | None, work: Callable[[Project | None], Result]) -> Result:
        """Do the work. If the serving version turns out to be damaged, serve the last good one and do it again."""
        try:
            return work(project)
        except ModelError:
            if not project or not replace_damaged(self.database, self.settings, project.key):
                raise
        with self.database.read() as db:
            project = projects.by_key(db, project.key)
        return work(project)

    def setup(self, body: object) -> dict[str, str]:
        """Reads one row and loads nothing, so it answers at once."""
        request = checked(Setup, body)
        identity = request.identity()
        serving = self._served(identity, request.label_config)
        self.opened.update([identity] if identity else [])
        if request.label_config and self._announced.get(identity) != request.label_config:
            self._announced[identity] = request.label_config
            config = require_servable(request.label_config)
            for problem in unshown_codes(config, serving.folder, serving.settings.terminology):
                log.warning("Project %s: %s", identity and identity[0], problem)
            if len(self._announced) > _MAX_ANNOUNCED:
                self._announced.popitem(last=False)
        self.models.warm(serving)
        return {"model_version": serving.version}

    def predict(self, body: object) -> dict[str, Any]:
        """A prediction for each task, in order; in a spool if the tasks are. The store keeps what each was shown."""
        head, spools = apart(body)
        request = checked(Predict, head)
        tasks = spools.get("tasks", request.tasks)
        if len(tasks) > self.settings.max_tasks:
            raise TooLarge(f"The request has {len(tasks)} tasks; the limit is {self.settings.max_tasks} (max_tasks).")
        if tasks and not any(isinstance(task, dict) for page in pages(tasks) for task in page):
            raise FormatError("tasks.0: expected an object with `data`.")
        identity = request.identity()
        project, xml = self._find(identity, request.label_config)
        own = self.settings.for_project(project.settings if project else {})
        config = with_terminology(require_servable(xml), own.terminology, own.encoding)
        first = next(pages(tasks), [])[:1]

        def answer(project: Project | None) -> dict[str, Any]:
            if (context := request.context()) and context.get("question") is not None:
                return {"results": [self._answer_script(task, context, project, config) for task in first]}
            suggester = self.suggester(project, config)
            if context:
                live = [self._answer_live(task, context["result"], suggester) for task in first]
                return {"results": live, "model_version": suggester.serving.version}
            ranking = Ranking(own.order)
            results: list[Any] | Spool = Spool() if isinstance(tasks, Spool) else []
            for page in pages(tasks):
                found = suggester.suggest(list(map(_id_and_data, page)), ranking)
                results.extend(item.prediction(config) for item in found)
                if identity:
                    self._keep_shown(identity, xml, found, keep_fresh=len(tasks) <= _FEW_TASKS)
            return {"results": results, "model_version": suggester.serving.version}

        if not self._predicting.acquire(blocking=False):
            raise Busy(f"{MAX_PREDICTING} predictions are under way already. Try again shortly.")
        try:
            return self.with_good_model(project, answer)
        finally:
            self._predicting.release()

    def _may_help(self, task: Any, config: LabelConfig, serving: Served) -> bool:
        """A blind task gets no help from a model while it is annotated, either."""
        text = config.text_of(_id_and_data(task)[1])
        is_readable = not why_unreadable(text, config, self.settings.max_text_length)
        return is_readable and not is_blind(text or "", serving.settings.blind_share)

    def _answer_script(
        self, task: Any, context: dict[str, Any], project: Project | None, config: LabelConfig
    ) -> dict[str, Any]:
        def name_arcs(documents: Sequence[Document]) -> list[Document]:
            with self.database.read() as db:
                serving = served(db, self.settings, project, config)
            return self.name_arcs(serving, documents) if self._may_help(task, config, serving) else list(documents)

        return questions.answer(context, task, config, name_arcs)

    def _answer_live(self, task: Any, shown: object, suggester: TaskSuggester) -> dict[str, Any]:
        config, serving, result = suggester.config, suggester.serving, []
        if self._may_help(task, config, serving):
            complete = suggester.suggester.predict_attributes
            result = self._live.answer(task, shown, config, lambda document: complete([document])[0])
        return {"result": result, "model_version": serving.version}

    def _keep_shown(
        self, identity: tuple[int, int], xml: str, found: Sequence[TaskSuggestion], *, keep_fresh: bool
    ) -> None:
        """A store that cannot be written must not cost the annotator their suggestion."""
        if not (records := [item.record() for item in found if item.task is not None]):
            return
        try:
            with self.database.write() as db:
                project = projects.find(db, *identity) or projects.register(
                    db, ProjectRecord(number=identity[0], created=identity[1], label_config=xml)
                )
                shown.add(db, project.key, records)
                ids = [record.task for record in records]
                corrections.mark_asked(db, project.key, ids, records[0].version, keep_fresh=keep_fresh)
        except projects.Erased:
            return
        except StoreError as error:
            log.warning("What %s task(s) were shown is not kept. %s", len(records), error)

    def take(self, body: object) -> dict[str, str]:
        """Returns once the event is on disk. It does no model or Redis work."""
        head, spools = apart(body)
        event = checked(Event, head)
        if spools:
            project = take_in_pages(self.database, event, {key: pages(spool) for key, spool in spools.items()})
        else:
            project = take_event(self.database, event)
        return {"status": "stored" if project else "ignored"}

    def train(self, body: object) -> dict[str, str]:
        """/train names its project as /predict does, or as an event does."""
        if isinstance(body, dict) and isinstance(body.get("project"), dict):
            return self.take({"action": "START_TRAINING", "project": body["project"]})
        request = checked(Setup, body)
        if not (identity := request.identity()):
            raise FormatError("project: expected the project's number.")
        with self.database.write() as db:
            try:
                project = projects.register(db, ProjectRecord(number=identity[0], created=identity[1]))
            except projects.Erased:
                return {"status": "ignored"}
            runs.request_run(db, project.key, "Start Training")
        return {"status": "stored"}

    def versions(self) -> list[str]:
        """Label Studio does not say which project it asks for, so these are the ones now serving any."""
        with self.database.read() as db:
            known = {(project.number, project.created) for project in projects.all_projects(db)}
        names = set()
        for identity in known | set(self._announced):
            try:
                names.add(self._served(identity, None).version)
            except FormatError:
                continue  # a project whose config is not for text has no version
        return sorted(names) or [UNTRAINED]
