"""The backend's thread for language models. It asks about the tasks that come next, and nobody waits for it."""

import logging
import time
from collections import Counter
from functools import partial

from sqlalchemy import Connection

from arcloop.llm.chat import Chat, ChatError, NoAnswer
from arcloop.llm.extractor import Extractor
from arcloop.llm.prompt import Examples, passages
from arcloop.models.sources import LANGUAGE_MODEL
from arcloop.settings import ProjectSettings
from arcloop_backend.background.watch import Watch
from arcloop_backend.model_pool import Lane
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.shown import exact_digest
from arcloop_labelstudio.tasks import imported_suggestion
from arcloop_projects.config import config_of
from arcloop_projects.store import llm, projects, queries, shown
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting import language_model
from arcloop_projects.suggesting.choice import served
from arcloop_projects.suggesting.origins import aided_labels
from arcloop_projects.suggesting.tasks import why_unreadable

log = logging.getLogger(__name__)
AHEAD = 25  # tasks. Further ones wait, as they will have better examples, or no need of a language model
MAX_TRIES = 3  # for a passage, until the prompt changes or the backend starts again
_N_CORRECTED = 200  # the latest, among which examples are chosen
_SLICE_SECONDS = 5.0  # then the next project has its turn
_LOOK_SECONDS = 5.0  # the queue's order may change while the project does not


class Asker:
    """One call at a time."""

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)
        self._tries: Counter[tuple[str, str]] = Counter()  # by the basis and the passage's digest
        self._looked: dict[int, tuple[int, float]] = {}  # by project: its `n_updates` when nothing was to do, and when

    def tick(self) -> None:
        """A slice of work for each project that has a language model."""
        self._watch.each(self._serve)

    def _serve(self, project: Project) -> bool:
        """True if nothing can be to do until the project changes."""
        settings = self.service.settings
        own = settings.for_project(project.settings)
        if not own.llm_url or not project.label_config or project.archived or project.gone or project.replaced:
            return True
        n_updates, when = self._looked.get(project.key, (-1, 0.0))
        if n_updates == project.n_updates and time.monotonic() < when + _LOOK_SECONDS:
            return False
        self._looked[project.key] = project.n_updates, time.monotonic()
        config = config_of(project, settings)
        with self.service.database.read() as db:
            if LANGUAGE_MODEL not in aided_labels(served(db, settings, project, config), config).values():
                return True
            if language_model.why_no_call(db, project.key, own):
                return False
            prompt = language_model.prompt_of(own, config)
            basis = language_model.basis_of(own, prompt)
            waiting = self._unanswered(db, project, own, config, basis)
        if waiting:
            with Chat(own.llm_url, own.llm_model, settings.key_for(own.llm_url), own.llm_timeout_seconds) as chat:
                extractor = Extractor(chat, prompt, partial(self._count_call, project.key, own))
                self._ask(project, config, own.llm_url, extractor, basis, waiting)
        return False

    def _next_tasks(self, db: Connection, project: Project, own: ProjectSettings) -> list[int]:
        front = [
            id_ for id_, place in queries.places(db, project.key).items() if place.is_open and not place.is_skipped
        ]
        scores = (
            {} if own.order == "sequential" else {t: s.score for t, s in shown.latest(db, project.key, front).items()}
        )
        front.sort(key=lambda task: (scores.get(task, 1.0), task))
        if len(front) < AHEAD and not self.service.settings.label_studio_token:  # so nothing fills the front
            front += queries.waiting_task_ids(db, project.key)
        return front[:AHEAD]

    def _unanswered(
        self, db: Connection, project: Project, own: ProjectSettings, config: LabelConfig, basis: str
    ) -> list[str]:
        """Passages, in the queue's order, but for those that have failed, which come last."""
        ids, parts = self._next_tasks(db, project, own), dict[str, str]()
        for task in sorted(queries.live_tasks(db, project.key, ids), key=lambda task: ids.index(task.id)):
            text = config.text_of(task.data) or ""
            # A blind task is not shown the answer, and so is the fairest test of it.
            if not imported_suggestion(task.data, text) and not why_unreadable(
                text, config, self.service.settings.max_text_length
            ):
                parts |= {exact_digest(text[start:end]): text[start:end] for start, end in passages(text)}
        done = {digest for digest, answer in llm.answers(db, project.key, parts).items() if answer.basis == basis}
        tries = {digest: self._tries[basis, digest] for digest in parts if digest not in done}
        return [parts[digest] for digest in sorted(tries, key=tries.__getitem__) if tries[digest] < MAX_TRIES]

    def _count_call(self, key: int, own: ProjectSettings) -> None:
        """A change of the settings holds from the very next call."""
        with self.service.database.write() as db:
            if self.service.settings.for_project(projects.by_key(db, key).settings) != own:
                raise language_model.NotNow
            language_model.count_call(db, key, own)

    def _ask(
        self, project: Project, config: LabelConfig, url: str, extractor: Extractor, basis: str, waiting: list[str]
    ) -> None:
        corrected = (
            each.correction.gold
            for each in self.service.suggester(project, config, Lane.REFRESH).memory.texts[:_N_CORRECTED]
        )
        examples = Examples(gold for gold in corrected if gold.unchecked.isdisjoint(extractor.prompt.hints))
        deadline = time.monotonic() + _SLICE_SECONDS
        for text in waiting:
            try:
                answer = extractor.answer(text, examples.like(text))
            except language_model.NotNow:
                return
            except ChatError as error:
                self._tries[basis, exact_digest(text)] += isinstance(error, NoAnswer)
                log.warning("Project %s: the language model failed. %s", project.number, error)
                with self.service.database.write() as db:
                    language_model.back_off(db, projects.by_key(db, project.key).key, url, error)
                return
            with self.service.database.write() as db:
                language_model.keep_answer(db, projects.by_key(db, project.key).key, url, basis, answer)
            if time.monotonic() > deadline:
                return
