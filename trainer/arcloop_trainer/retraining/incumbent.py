"""The serving suggester, as a run sees it: a teacher for rehearsal, and what the candidate is compared with."""

from dataclasses import replace

from arcloop.document import Document
from arcloop.models.manifest import read_manifest
from arcloop.neural.folder import load_model
from arcloop.neural.model import Model
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.memory.evidence import corrections_from
from arcloop_projects.memory.memories import within_limits
from arcloop_projects.memory.memory import Memory
from arcloop_projects.suggesting.choice import Served
from arcloop_projects.suggesting.tasks import suggester_for
from arcloop_trainer.retraining.material import Material

_RECORD_LENGTH = 200  # of the latest tasks


class Incumbent:
    """Its memory holds only the corrections that the run trains on, so the held-out documents are new to it too."""

    def __init__(self, serving: Served, config: LabelConfig, material: Material, device: str) -> None:
        self.serving, self.config = serving, config
        self.model = load_model(serving.folder, device) if serving.folder else None
        self.n_documents = int(read_manifest(serving.folder).about.get("documents", 0)) if serving.folder else 0
        unaided = suggester_for(serving, self.model, config)
        self.corrections = corrections_from([*material.train, *material.held_out], unaided.annotate)
        trained_on = {lesson.task for lesson in material.train}
        self.memory = Memory(within_limits([c for c in self.corrections if c.task in trained_on]), serving.learnt)
        self.suggester = replace(unaided, memory=self.memory)

    @property
    def labels(self) -> frozenset[str]:
        """The labels and attributes that its model suggests."""
        return shown_labels(self.model) if self.model else frozenset()

    @property
    def record(self) -> list[tuple[Document, Document]]:
        """(gold, what was suggested without memory) for the latest tasks where that is known."""
        latest = sorted((c for c in self.corrections if c.is_witnessed), key=lambda c: -c.revision)[:_RECORD_LENGTH]
        return [(correction.gold, correction.unaided) for correction in latest]


def shown_labels(model: Model) -> frozenset[str]:
    """The labels and attributes that a model knows and does not withhold."""
    return (model.schema.names | model.schema.attribute_names).difference(model.decoding.calibration.withheld)
