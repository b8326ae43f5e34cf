"""The interface that every model has, whether of one member or of many."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import torch

from arcloop.assessment import Assessment
from arcloop.document import Document
from arcloop.models.config import Schema, Thresholds
from arcloop.models.manifest import Decoding
from arcloop.neural.devices import mixed_precision
from arcloop.neural.member import Member
from arcloop.words import batches_by_length

Result = TypeVar("Result")


class Model:
    def __init__(self, members: Sequence[Member], decoding: Decoding | None = None) -> None:
        self.members = list(members)
        self.decoding = decoding or Decoding()
        self.batch_characters = 24_000 if self.device.type == "cpu" else 200_000

    @property
    def schema(self) -> Schema:
        return self.members[0].schema

    @property
    def device(self) -> torch.device:
        return self.members[0].encoder.device

    def annotate(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[Document]:
        """The same texts with predicted annotations, in order. Any given annotations are ignored."""
        return [assessment.document for assessment in self.assess(documents, thresholds)]

    def assess(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[Assessment]:
        decoding = self._overridden(thresholds or Thresholds())
        found = self._in_batches(documents, lambda batch: self._assess(batch, decoding))
        return [replace(item, document=decoding.calibration.applied(item.document, thresholds)) for item in found]

    def relate(self, documents: Sequence[Document]) -> list[Document]:
        """Predict the relations between the documents' own mentions."""
        return self._in_batches(documents, self._relate)

    def _assess(self, documents: Sequence[Document], decoding: Decoding) -> list[Assessment]:
        raise NotImplementedError

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        return [document.annotated(document.mentions) for document in documents]

    def _overridden(self, thresholds: Thresholds) -> Decoding:
        changes = {}
        if thresholds.mention is not None:
            changes["mention"] = changes["inner_mention"] = self.decoding.calibration.mention.raw(thresholds.mention)
        if thresholds.relation is not None:
            changes["whole_relation"] = 0.0
            changes["relation"] = self.decoding.calibration.relation.raw(thresholds.relation)
        return self.decoding.model_copy(update=changes)

    def _in_batches(
        self, documents: Sequence[Document], work: Callable[[Sequence[Document]], list[Result]]
    ) -> list[Result]:
        for member in self.members:
            if member.training:
                member.eval()
        results: dict[int, Result] = {}
        waiting = batches_by_length([len(document.text) for document in documents], self.batch_characters)
        while waiting:
            batch = waiting.pop()
            try:
                with torch.inference_mode(), mixed_precision(self.device):
                    results.update(zip(batch, work([documents[index] for index in batch]), strict=True))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_characters = min(self.batch_characters, sum(len(documents[i].text) for i in batch) // 2)
                waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        return [results[index] for index in range(len(documents))]
