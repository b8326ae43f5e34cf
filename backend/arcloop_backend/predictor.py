"""One thread that owns the models, and batches documents across requests."""

import logging
import os
import queue
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

import torch

import arcloop.neural.int8  # noqa: F401  (now, because importing it later would stall /health for a second)
from arcloop.assessment import Assessment
from arcloop.document import Document
from arcloop.errors import describe
from arcloop.models.config import Thresholds
from arcloop.neural.folder import load_model
from arcloop.neural.model import Model
from arcloop.processes import share_cores
from arcloop_trainer.suggesting.choice import TRAINED

log = logging.getLogger(__name__)
MAX_LOADED = 8


@dataclass(frozen=True)
class _Order:
    folder: Path
    version: str
    thresholds: Thresholds
    documents: Sequence[Document]
    answer: Future[list[Assessment]] = field(default_factory=Future)


class Predictor:
    def __init__(self, device: str) -> None:
        self.device = device
        self._orders: queue.SimpleQueue[_Order] = queue.SimpleQueue()
        self._models: OrderedDict[tuple[Path, str], Model] = OrderedDict()
        threading.Thread(target=self._serve, name="predictor", daemon=True).start()

    def assess(
        self, folder: Path, version: str, thresholds: Thresholds, documents: Sequence[Document]
    ) -> list[Assessment]:
        order = _Order(folder, version, thresholds, documents)
        self._orders.put(order)
        return order.answer.result()

    def warm(self, folder: Path, version: str) -> None:
        """Start loading a model, without waiting for it."""
        if (folder, version) not in self._models:
            self._orders.put(_Order(folder, version, Thresholds(), ()))

    def _model(self, folder: Path, version: str) -> Model:
        key = folder, version
        if key not in self._models:
            model = load_model(folder, self.device)
            if version.startswith(TRAINED):  # a project's versions share a parent folder, and it serves one
                for old in [old for old in self._models if old[0].parent == folder.parent]:
                    del self._models[old]
            self._models[key] = model
            log.info("Loaded the model %s on %s.", version, model.device)
            if len(self._models) > MAX_LOADED:
                self._models.popitem(last=False)
        self._models.move_to_end(key)
        return self._models[key]

    def _serve(self) -> None:
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(share_cores()[1])
        while True:
            orders = [self._orders.get(), *(self._orders.get() for _ in range(self._orders.qsize()))]
            groups: dict[tuple[Path, str, Thresholds], list[_Order]] = defaultdict(list)
            for order in orders:
                groups[order.folder, order.version, order.thresholds].append(order)
            for (folder, version, thresholds), group in groups.items():
                try:
                    found = self._model(folder, version).assess(
                        [d for order in group for d in order.documents], thresholds
                    )
                except Exception as error:
                    log.error("The model %s failed: %s", version, describe(error))
                    for order in group:
                        order.answer.set_exception(error)
                    continue
                for order in group:
                    order.answer.set_result(found[: len(order.documents)])
                    del found[: len(order.documents)]
