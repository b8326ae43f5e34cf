"""The interface that every model has, whether of one member or of many."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import torch

from arcloop.codes.coder import Coder
from arcloop.document import Document
from arcloop.models.config import Schema, Thresholds
from arcloop.models.manifest import Decoding
from arcloop.neural.assertions.classifier import AssertionClassifier
from arcloop.neural.dense_coder import DenseCoder
from arcloop.neural.devices import device_errors, is_out_of_memory, mixed_precision
from arcloop.neural.excerpts import excerpt_size, excerpt_windows, excerpts, joined
from arcloop.neural.member import Member
from arcloop.predicting.predictor import ScoredDocument
from arcloop.text.lines import LineRules
from arcloop.text.words import Window, batches_by_length

Result = TypeVar("Result")
Work = Callable[[Sequence[Document]], list[Result]]


class Model:
    """Members that answer together: a `Predictor`. Every method takes texts of any length, and answers in their order.

    Whatever users are shown or told a score of goes through a `Suggester`, whose stages a bare model lacks.
    """

    def __init__(self, members: Sequence[Member], decoding: Decoding | None = None) -> None:
        self.members = list(members)
        self.decoding = decoding or Decoding()
        self.coder: Coder | DenseCoder | None = next((member.coder for member in members if member.coder), None)
        self.classifier: AssertionClassifier | None = None  # if it has gone on from the pack's
        self._excerpt_size = excerpt_size(len(self.schema.mention_labels), len(self.members))
        self.batch_characters = self._excerpt_size * (1 if self.device.type == "cpu" else 8)

    @property
    def schema(self) -> Schema:
        """The labels and attributes that it knows."""
        return self.members[0].schema

    @property
    def device(self) -> torch.device:
        """Where it computes."""
        return self.members[0].encoder.device

    def classifier_for(self, name: str) -> AssertionClassifier | None:
        """The suggester asks it about every mention, and puts its answer in the place of the members'."""
        return self.classifier

    def annotate(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[Document]:
        """The documents of `predict`, for judging the networks alone while they are trained."""
        return [item.document for item in self.predict(documents, thresholds)]

    def predict(self, documents: Sequence[Document], thresholds: Thresholds | None = None) -> list[ScoredDocument]:
        """The same texts with predicted annotations. Any given annotations are ignored."""
        decoding = self._overridden(thresholds or Thresholds())
        scored = []
        for document, cut, found in self._by_excerpt(documents, lambda batch: self._predict(batch, decoding)):
            whole = joined(document, cut, [item.document for item in found], ())
            overlap = sum(window.end - window.start for window in cut) / len(document.text) if document.text else 1
            scored.append(
                ScoredDocument(
                    document=decoding.calibration.applied(self._code(whole), thresholds),
                    uncertainty=sum(item.uncertainty for item in found) / overlap,
                    disagreement=sum(item.disagreement for item in found) / overlap,
                )
            )
        return scored

    def relate(self, documents: Sequence[Document]) -> list[Document]:
        """Predict the relations between the documents' own mentions."""
        return [joined(d, cut, found, d.mentions) for d, cut, found in self._by_excerpt(documents, self._relate)]

    def name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        """Give each arc whose label is "" the likeliest one, given that it exists. One out of reach keeps ""."""
        with device_errors("predicting"):
            return self._in_batches(documents, self._name_arcs)

    def predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        """Predict codes and attributes, with scores, for the documents' own mentions. What they have stays."""
        if not self.schema.attributes:
            return list(map(self._code, documents))
        completed = []
        for document, cut, found in self._by_excerpt(documents, self._predict_attributes):
            mentions = joined(document, cut, found, ()).mentions
            completed.append(self._code(document.with_mentions({mention: mention for mention in mentions})))
        return completed

    def _predict(self, documents: Sequence[Document], decoding: Decoding) -> list[ScoredDocument]:
        raise NotImplementedError

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        return [document.annotated(document.mentions) for document in documents]

    def _name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        return list(documents)

    def _predict_attributes(self, documents: Sequence[Document]) -> list[Document]:
        return list(documents)

    def _code(self, document: Document) -> Document:
        return self.coder.coded(document, self.schema.coded_labels) if self.coder else document

    def _overridden(self, thresholds: Thresholds) -> Decoding:
        changes = {}
        if thresholds.mention is not None:
            changes["mention"] = changes["inner_mention"] = self.decoding.calibration.mention.raw(thresholds.mention)
        if thresholds.relation is not None:
            changes["whole_relation"] = 0.0
            changes["relation"] = self.decoding.calibration.relation.raw(thresholds.relation)
        return self.decoding.model_copy(update=changes)

    def _by_excerpt(
        self, documents: Sequence[Document], work: Work[Result]
    ) -> Iterator[tuple[Document, list[Window], list[Result]]]:
        """Each document with its windows, and the result for each window."""
        lines = LineRules() if self.schema.joins_sections else self.schema.packs.lines
        cuts = [excerpt_windows(len(d.text), lines.section_starts(d.text), self._excerpt_size) for d in documents]
        parts = [part for document, cut in zip(documents, cuts, strict=True) for part in excerpts(document, cut)]
        with device_errors("predicting"):
            results = iter(self._in_batches(parts, work))
        return ((d, cut, list(islice(results, len(cut)))) for d, cut in zip(documents, cuts, strict=True))

    def _in_batches(self, documents: Sequence[Document], work: Work[Result]) -> list[Result]:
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
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self.batch_characters = min(self.batch_characters, sum(len(documents[i].text) for i in batch) // 2)
                waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        return [results[index] for index in range(len(documents))]
