"""The loaded models, and the threads that run them. Short requests have a thread to themselves, and are batched."""

import logging
import os
import queue
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

import torch

import arcloop.neural.int8  # noqa: F401  (now, because importing it later would stall /health for a second)
from arcloop.document import Document
from arcloop.errors import describe
from arcloop.models.config import Schema, Thresholds
from arcloop.neural.model import Model
from arcloop.neural.sources import CombinedModel, load_predictor
from arcloop.packs.assertions import Classifier
from arcloop.predicting.predictor import ScoredDocument
from arcloop.system.processes import share_cores
from arcloop_projects.suggesting.choice import Served

log = logging.getLogger(__name__)
MAX_LOADED = 8
SHORT_CHARACTERS = 30_000
_Key = tuple[Path, str]  # a model's folder, and the version's name, which changes if the folder's content does


class Lane(Enum):
    """Each has a thread, so that nobody waits behind slower work."""

    SHORT = auto()
    LONG = auto()
    REFRESH = auto()


@dataclass(frozen=True)
class _Order:
    key: _Key
    thresholds: Thresholds
    documents: Sequence[Document]
    answer: Future[list[ScoredDocument]] = field(default_factory=Future)


class ModelPool:
    """One for the whole backend. Models are loaded when first needed, and the least used are let go."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._orders: dict[Lane, queue.SimpleQueue[_Order]] = {lane: queue.SimpleQueue() for lane in Lane}
        self._models: OrderedDict[_Key, Model | CombinedModel] = OrderedDict()
        self._loading = threading.Lock()
        self._trained: set[_Key] = set()
        for lane, orders in self._orders.items():
            threading.Thread(target=self._serve, args=(orders,), name=f"predictor {lane.name}", daemon=True).start()

    def open(self, serving: Served, lane: Lane | None = None) -> "Handle | None":
        """The serving model, if there is one. Without a `lane`, each call's length chooses it."""
        if not serving.folder:
            return None
        if serving.is_trained:
            self._trained.add((serving.folder, serving.version))
        return Handle(self, (serving.folder, serving.version), lane)

    def warm(self, serving: Served) -> None:
        """Start loading a model, without waiting for it."""
        if (handle := self.open(serving)) and handle.key not in self._models:
            self._orders[Lane.SHORT].put(_Order(handle.key, Thresholds(), ()))

    def predict(self, order: _Order, lane: Lane) -> list[ScoredDocument]:
        """Wait for an order's turn, and return its predictions."""
        self._orders[lane].put(order)
        return order.answer.result()

    def model(self, key: _Key) -> Model | CombinedModel:
        """The model itself, loaded now if need be."""
        if (model := self._models.get(key)) is None:
            with self._loading:
                model = self._models.get(key) or self._load(key)
        with suppress(KeyError):  # another thread let it go just now
            self._models.move_to_end(key)
        return model

    def _load(self, key: _Key) -> Model | CombinedModel:
        model = load_predictor(key[0], self.device)
        if key in self._trained:  # a project's versions share a parent folder, and it serves one
            for old in [old for old in list(self._models) if old[0].parent == key[0].parent]:
                del self._models[old]
        self._models[key] = model
        log.info("Loaded the model %s on %s.", key[1], model.device)
        if len(self._models) > MAX_LOADED:
            self._models.popitem(last=False)
        return model

    def _serve(self, waiting: queue.SimpleQueue[_Order]) -> None:
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(share_cores()[1])
        while True:
            orders = [waiting.get()]
            while not waiting.empty() and sum(len(d.text) for o in orders for d in o.documents) < SHORT_CHARACTERS:
                orders.append(waiting.get())
            groups: dict[tuple[_Key, Thresholds], list[_Order]] = defaultdict(list)
            for order in orders:
                groups[order.key, order.thresholds].append(order)
            for group in groups.values():
                self._answer(group)

    def _answer(self, group: Sequence[_Order]) -> None:
        try:
            documents = [document for order in group for document in order.documents]
            found = self.model(group[0].key).predict(documents, group[0].thresholds)
        except Exception as error:
            log.error("The model %s failed: %s", group[0].key[1], describe(error))
            for order in group:
                order.answer.set_exception(error)
            return
        for order in group:
            order.answer.set_result(found[: len(order.documents)])
            del found[: len(order.documents)]


@dataclass(frozen=True)
class Handle:
    """A `Predictor` whose work is done on the pool's threads."""

    pool: ModelPool
    key: _Key
    lane: Lane | None

    @property
    def schema(self) -> Schema:
        """The labels that it knows."""
        return self.pool.model(self.key).schema

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """Its predictions, in order."""
        if not documents:
            return []
        is_short = sum(len(document.text) for document in documents) <= SHORT_CHARACTERS
        lane = self.lane or (Lane.SHORT if is_short else Lane.LONG)
        return self.pool.predict(_Order(self.key, thresholds or Thresholds(), documents), lane)

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """The documents, with the codes and attributes that their mentions lack. It runs on the caller's thread."""
        return self.pool.model(self.key).predict_attributes(documents)

    def classifier_for(self, name: str) -> Classifier | None:
        """The model's own classifier of assertions, which runs on the caller's thread too."""
        return self.pool.model(self.key).classifier_for(name)
