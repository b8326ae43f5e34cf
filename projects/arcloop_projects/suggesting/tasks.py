"""Suggestions for a project's tasks, as /predict returns them and a refresh pushes them."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arcloop.document import Document
from arcloop.errors import describe
from arcloop.predicting.offered import Offered
from arcloop.predicting.predictor import Predictor
from arcloop.predicting.suggester import Suggester, Suggestion
from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop.text.words import text_digest
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.records import Shown
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.shown import exact_digest, pack, unpack
from arcloop_labelstudio.tasks import imported_suggestion
from arcloop_projects.config import config_of, terminology_of, thresholds_of
from arcloop_projects.memory.memories import Memories
from arcloop_projects.memory.memory import Memory
from arcloop_projects.store import queries, shown
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.choice import Served, first_model, served
from arcloop_projects.suggesting.language_model import answer_stamp, answers_of
from arcloop_projects.suggesting.ranking import Ranking, task_score

log = logging.getLogger(__name__)
MAX_RUN = 10_000  # characters without white space: beyond any name or address, so not prose
_CHUNK_CHARACTERS = 60_000
Task = tuple[int | None, Any]  # its id and its data
OpenModel = Callable[[Served], Predictor | None]


def why_unreadable(text: str | None, config: LabelConfig, max_length: int) -> str | None:
    """Why a task gets no suggestions and is not trained on, or None if it is fine."""
    if text is None:
        return f"it has no text in the field {config.field!r}"
    if len(text) > max_length:
        return f"its {len(text)} characters are over the limit of {max_length} (max_text_length)"
    if not text.strip():
        return "its text is empty"
    if len(text) > MAX_RUN and (longest := max(map(len, re.split(r"\s", text)))) > MAX_RUN:
        return f"its text has {longest} characters in a row without a space"
    return None


def is_blind(text: str, share: float) -> bool:
    """Whether a text is among the share shown bare. Its copies are too, and raising the share only adds texts."""
    return share > 0 and int(hashlib.sha256(f"blind/{text_digest(text)}".encode()).hexdigest()[:8], 16) < share * 2**32


def offered_by(config: LabelConfig) -> Offered:
    """What the editor can show under this config."""
    return Offered(
        mention_labels=tuple(config.mention_labels.values()),
        relation_labels=tuple(config.relation_labels.values()),
        values=frozenset(config.option_of),
        codes=bool(config.code_tag),
        fragments=config.shows_fragments,
        former=config.former,
    )


def suggester_for(serving: Served, model: Predictor | None, config: LabelConfig) -> Suggester:
    """The suggester that a project's settings call for, as yet without its memory."""
    own = serving.settings
    return Suggester(
        model,
        thresholds_of(own),
        terminology_of(own, config),
        offered_by(config),
        domains=own.packs,
        standing=serving.standing,
    )


@dataclass(frozen=True, kw_only=True)
class TaskSuggestion:
    """What one task is to be shown."""

    task: int | None
    version: str
    document: Document
    unaided: Document
    score: float  # its place in the queue, lowest first
    blind: bool
    basis: str

    def prediction(self, config: LabelConfig) -> dict[str, Any]:
        """In Label Studio's shape."""
        return {"result": write_result(self.document, config), "score": self.score, "model_version": self.version}

    def record(self) -> Shown:
        """In the store's shape."""
        return Shown(
            task=self.task or 0,
            version=self.version,
            digest=exact_digest(self.document.text),
            document=pack(self.document),
            unaided=pack(self.unaided),
            score=self.score,
            blind=self.blind,
            basis=self.basis,
        )


class TaskSuggester:
    """A project's suggester as it stands now, and the rules that only tasks have."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        project: Project | None,
        config: LabelConfig,
        open_model: OpenModel,
        memories: Memories,
    ) -> None:
        self.database, self.project, self.config = database, project, config
        self._max_length, self._open_model = settings.max_text_length, open_model
        offered = sorted(config.names), sorted(config.attributes.items()), bool(config.code_tag), config.shows_fragments
        self._basis, self._xml = exact_digest(repr(offered)), exact_digest(project.label_config if project else "")
        with database.read() as db:
            self.serving = served(db, settings, project, config)
        self.suggester = suggester_for(self.serving, open_model(self.serving), config)
        if project and self.serving.settings.llm_url:
            self.suggester = replace(self.suggester, language_model=answers_of(database, project.key, config))
        self.memory = Memory()
        if project and project.label_config:
            stored, version = config_of(project, settings), f"{self.serving.version}/{self._basis}"
            self.memory = memories.of(database, project, stored, version, self.serving.learnt, self._without_memory)
        self.suggester = replace(self.suggester, memory=self.memory)

    def suggest(self, tasks: Sequence[Task], ranking: Ranking | None = None) -> list[TaskSuggestion]:
        """One suggestion for each task, in order. A task that cannot be read gets an empty one."""
        documents = [self._document(task) for task in tasks]
        bases = [self._basis_for(document.text) for document in documents]  # first, as an answer may come meanwhile
        found = list(_in_chunks(self.suggester, documents, [id_ for id_, _ in tasks]))
        values = (ranking or Ranking(self.serving.settings.order)).usefulness(found)
        independent = self._before_own_gold(tasks, documents)
        return [
            self._finished(task, independent[task[0]], None, task_score(value), basis)
            if task[0] in independent
            else self._finished(task, item.unaided, item.document, task_score(value), basis)
            for task, item, value, basis in zip(tasks, found, values, bases, strict=True)
        ]

    def updated(self, task: Task, earlier: Shown) -> TaskSuggestion | None:
        """An earlier suggestion with memory's latest, which is quick. None if it must be made anew."""
        text = self._readable(self.config.text_of(task[1]) or "")
        basis = self._basis_for(text)
        if (earlier.version, earlier.basis, earlier.digest) != (self.serving.version, basis, exact_digest(text)):
            return None
        unaided = unpack(earlier.unaided, text)
        document = self.suggester.remembered(unaided, task[0], unpack(earlier.document, text))
        return self._finished(task, unaided, document, earlier.score, basis)

    def stamp(self, task: Task) -> str:
        """A digest of all but memory that decides the task's prediction. It runs no model."""
        basis = self._basis_for(self._readable(self.config.text_of(task[1]) or ""))
        return json_digest([self.serving.version, basis, self._xml, task[1]], 16)

    def _basis_for(self, text: str) -> str:
        """A digest of all but the version and memory that decides what the text is shown with."""
        if not self.project or not self.suggester.language_model:
            return self._basis
        with self.database.read() as db:
            return exact_digest(self._basis + answer_stamp(db, self.project.key, text))

    def _without_memory(self, documents: Sequence[Document]) -> list[Document]:
        readable = [Document(text=self._readable(document.text)) for document in documents]
        found = _in_chunks(self.suggester, readable, [None] * len(readable))
        return [replace(item.unaided, text=d.text) for item, d in zip(found, documents, strict=True)]

    def _readable(self, text: str) -> str:
        return "" if why_unreadable(text, self.config, self._max_length) else text

    def _document(self, task: Task) -> Document:
        text = self.config.text_of(task[1])
        if reason := why_unreadable(text, self.config, self._max_length):
            reason = self.config.why_no_text(task[1]).cause.removesuffix(".") if text is None else reason
            log.warning("Task %s gets no suggestions: %s.", task[0], reason)
        return Document(name=str(task[0]), text="" if reason else text or "")

    def _finished(
        self, task: Task, unaided: Document, document: Document | None, score: float, basis: str
    ) -> TaskSuggestion:
        """`document` is `unaided` with memory, if that has been worked out already."""
        id_, data = task
        blind = False
        if imported := unaided.text and imported_suggestion(data, unaided.text):
            unaided = document = imported
        elif blind := is_blind(unaided.text, self.serving.settings.blind_share):
            document = unaided.annotated(())
        elif document is None:
            document = self.suggester.remembered(offered_by(self.config).shown(unaided), id_)
        version = self.serving.version
        return TaskSuggestion(
            task=id_, version=version, document=document, unaided=unaided, score=score, blind=blind, basis=basis
        )

    def _before_own_gold(self, tasks: Sequence[Task], documents: Sequence[Document]) -> dict[int | None, Document]:
        """For each task that awaits a second annotator, a suggestion from a model that never saw the first one's work.

        That is the one that the first annotator began from, or else the project's first model's.
        """
        if not self.project or not self.serving.is_trained:
            return {}
        texts = {id_: d.text for (id_, _), d in zip(tasks, documents, strict=True) if id_ is not None and d.text}
        with self.database.read() as db:
            open_ids = [id_ for id_, place in queries.places(db, self.project.key, texts).items() if place.is_open]
            annotated = queries.annotations_by_task(db, self.project.key, open_ids)
            stored = queries.live_tasks(
                db, self.project.key, (t for t, a in annotated.items() if any(x.is_gold for x in a))
            )
            awaiting = [task.id for task in stored if self.config.text_of(task.data) == texts[task.id]]
            earlier = shown.latest(db, self.project.key, awaiting)
        found: dict[int | None, Document] = {}
        for id_ in awaiting:
            if id_ in earlier and earlier[id_].digest == exact_digest(texts[id_]):
                found[id_] = unpack(earlier[id_].unaided, texts[id_])
            else:
                first = first_model(self.serving, self.config)
                suggester = suggester_for(first, self._open_model(first), self.config)
                found[id_] = suggester.annotate([Document(text=texts[id_])])[0]
        return found


def _in_chunks(suggester: Suggester, documents: Sequence[Document], ids: Sequence[int | None]) -> Iterator[Suggestion]:
    """In chunks, so that a long request lets short ones by."""
    start = size = 0
    for end, document in enumerate(documents, 1):
        size += len(document.text)
        if size > _CHUNK_CHARACTERS or end == len(documents):
            yield from _isolating_failures(suggester, documents[start:end], ids[start:end])
            start, size = end, 0


def _isolating_failures(
    suggester: Suggester, documents: Sequence[Document], ids: Sequence[int | None]
) -> list[Suggestion]:
    """If the model fails on one text of a batch, only that text goes without suggestions."""
    try:
        return suggester.suggest(documents, ids)
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        if len(documents) > 1:
            pairs = zip(documents, ids, strict=True)
            return [_isolating_failures(suggester, [document], [id_])[0] for document, id_ in pairs]
        log.error("Task %s gets no suggestions: the model failed (%s).", ids[0], describe(error))
        return [Suggestion(document=documents[0], unaided=documents[0])]
