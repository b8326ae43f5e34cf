"""Loading all that a model folder suggests with: its own members, and the models that it takes labels from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch

from arcloop.codes.terminology import Terminology
from arcloop.document import Document
from arcloop.errors import ModelError
from arcloop.models.config import Thresholds
from arcloop.models.manifest import check_model, read_manifest
from arcloop.models.sources import labels_of, source_folder
from arcloop.neural.folder import load_model
from arcloop.neural.model import Model
from arcloop.predicting.by_label import ByLabel, arcs_among
from arcloop.predicting.exported import has_networks, stages_of
from arcloop.predicting.renamed import Renamed
from arcloop.predicting.suggester import Suggester


class RenamedModel(Renamed["Model | CombinedModel"]):
    """A model that lends its labels, for a `CombinedModel` to hold."""

    @property
    def device(self) -> torch.device:
        """Where it computes."""
        return self.lender.device

    def relate(self, documents: Sequence[Document]) -> list[Document]:
        """As `Model.relate`."""
        found = self.lender.relate([document.annotated(self.for_lender(document).values()) for document in documents])
        pairs = zip(documents, map(self.renaming.document, found), strict=True)
        return [document.annotated(document.mentions, arcs_among(own, document.mentions)) for document, own in pairs]

    def name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        """As `Model.name_arcs`. An arc keeps "" if its likeliest name is not lent."""
        asked = [
            document.with_mentions(dict.fromkeys(document.mentions) | self.for_lender(document))
            for document in documents
        ]
        named = []
        for document, found in zip(documents, self.lender.name_arcs(asked), strict=True):
            own = {(arc.source, arc.target): arc for arc in self.renaming.document(found).relations}
            arcs = (arc if arc.label else own.get((arc.source, arc.target), arc) for arc in document.relations)
            named.append(replace(document, relations=tuple(arcs)))
        return named


class CombinedModel(ByLabel):
    """Models chosen label by label, which can do all that one can."""

    def __init__(self, sources: Mapping[str, "Model | CombinedModel | RenamedModel"]) -> None:
        self._first = next(iter(sources.values()))
        super().__init__(self._first, sources)
        self._of_arcs = {label: model for label, model in sources.items() if label in model.schema.relation_labels}

    @property
    def device(self) -> torch.device:
        """Where one of them computes."""
        return self._first.device

    def relate(self, documents: Sequence[Document]) -> list[Document]:
        """As `Model.relate`."""
        related = [document.annotated(document.mentions) for document in documents]
        for model in dict.fromkeys(self._of_arcs.values()):
            for place, found in enumerate(model.relate(documents)):
                own = (arc for arc in found.relations if self._of_arcs.get(arc.label) is model)
                related[place] = replace(found, relations=(*related[place].relations, *own))
        return [document.annotated(document.mentions, document.relations) for document in related]

    def name_arcs(self, documents: Sequence[Document]) -> list[Document]:
        """As `Model.name_arcs`. One model must choose among the names, so it is the one that knows most of them."""
        model = max(self._of_arcs.values(), key=lambda each: len(each.schema.relation_labels), default=self._first)
        return model.name_arcs(documents)


def combined(sources: Mapping[str, Model | CombinedModel]) -> Model | CombinedModel:
    """From the model of each label, of which there must be one at least."""
    models = list(dict.fromkeys(sources.values()))
    return models[0] if len(models) == 1 else CombinedModel(sources)


def load_predictor(folder: Path, device: str = "auto") -> Model | CombinedModel:
    """What suggests for a model folder. `load_model` gives only its own members, which training goes on from."""
    if not (others := read_manifest(folder).sources):
        return load_model(folder, device)
    if renamed := check_model(folder).renamed:
        lent = {
            name: RenamedModel(load_predictor(source_folder(folder, name), device), own)
            for name, own in renamed.items()
        }
        return CombinedModel({label: lent[name] for label, name in others.items()})
    folders = dict.fromkeys(sorted(labels_of(folder)), folder)
    folders |= {label: source_folder(folder, name) for label, name in others.items()}
    load = cache(lambda own: (load_model if own == folder else load_predictor)(own, device))
    return combined({label: load(own) for label, own in folders.items()})


def load_suggester(
    folder: Path, device: str = "auto", thresholds: Thresholds | None = None, terminology: Terminology | None = None
) -> Suggester:
    """What suggests for a model folder outside a project. An exported one brings its project's stages."""
    stages = stages_of(folder, thresholds, terminology)
    return replace(stages, predictor=load_predictor(folder, device)) if has_networks(folder) else stages


def related(suggester: Suggester, documents: Sequence[Document]) -> list[Document]:
    """The documents' own mentions, with the arcs that a `load_suggester` gives them."""
    if not isinstance(model := suggester.predictor, Model | CombinedModel):
        raise ModelError("This model is a terminology alone, so it predicts no arcs.")
    return [suggester.offered.arcs_shown(each) if suggester.offered else each for each in model.relate(documents)]
