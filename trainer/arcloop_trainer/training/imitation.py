"""A student that learns the teacher's probabilities, and not only its labels.

The teacher's second choices and its doubts say much more than one label does. The price is that the teacher reads
every batch too, so this suits teachers that are quick on the device at hand.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from arcloop.errors import ModelError
from arcloop.models.config import Schema
from arcloop.neural.batches import upload
from arcloop.neural.crf import Chains, soft_chain_loss
from arcloop.neural.joint.examples import JointExample
from arcloop.neural.joint.member import JointMember
from arcloop.neural.joint.training_batch import TrainingBatch
from arcloop.neural.member import Member


class Imitated(NamedTuple):
    """An example whose labels only choose the pairs and mentions that teacher and student are asked about."""

    example: JointExample

    @property
    def forms(self) -> Sequence[str]:
        """Its words."""
        return self.example.forms


class _Answers(NamedTuple):
    chains: Chains
    choices: list[Tensor]  # (questions, options) logits, of the pairs and then of the attributes


def _answers(member: JointMember, batch: Sequence[JointExample], tensors: TrainingBatch) -> _Answers:
    states = member.encoder.encode([example.forms for example in batch])
    chains = [(crf, tensors.tagging.rows.pad(emissions)) for crf, emissions in member.tag_layers(states)]
    choices: list[Tensor] = []
    if member.pairs and tensors.pairing:
        choices += member.pairs(states, tensors.pairing.candidates)
    if member.attribute_head and tensors.attributes:
        choices += member.attribute_head(states, tensors.attributes.mentions)
    return _Answers(chains, choices)


def _names(schema: Schema) -> frozenset[str]:
    return schema.names | schema.attribute_names


def imitable(teachers: Sequence[Member], student: Schema) -> list[JointMember]:
    """Raises ModelError unless every teacher answers the same questions as the student."""
    asked = {"mention_labels", "relation_labels", "attributes", "discontinuous"}
    wanted = student.model_dump(include=asked)
    joint = [t for t in teachers if isinstance(t, JointMember) and t.schema.model_dump(include=asked) == wanted]
    if len(joint) < len(teachers):
        lacking = {name for teacher in teachers for name in _names(student) - _names(teacher.schema)}
        cause = f" It lacks {', '.join(sorted(lacking))}." if lacking else ""
        raise ModelError(
            "To learn a teacher's probabilities, it must be a joint model with all of the gold's labels and "
            f"attributes.{cause} Take `temperature` out of the recipe, and the student learns the teacher's labels."
        )
    return joint


class Imitation:
    """Trains the student on gold examples as usual, and on `Imitated` ones to answer as the teachers do."""

    def __init__(self, student: JointMember, teachers: Sequence[Member], temperature: float) -> None:
        self.student, self.temperature = student, temperature
        self.teachers = [teacher.to(student.encoder.device) for teacher in imitable(teachers, student.schema)]

    def loss(self, batch: Sequence[JointExample | Imitated]) -> Tensor:
        """Summed over the batch's examples."""
        gold = [example for example in batch if isinstance(example, JointExample)]
        imitated = [example.example for example in batch if isinstance(example, Imitated)]
        losses = [loss(own) for loss, own in ((self.student.loss, gold), (self._soft_loss, imitated)) if own]
        return torch.stack(losses).sum()

    def _soft_loss(self, batch: Sequence[JointExample]) -> Tensor:
        tensors = upload(TrainingBatch.of(batch, self.student.schema), self.student.encoder.device)
        with torch.no_grad():
            taught = [_answers(teacher, batch, tensors) for teacher in self.teachers]
        own, heat = _answers(self.student, batch, tensors), self.temperature
        loss = soft_chain_loss(own.chains, [answers.chains for answers in taught], tensors.tagging.rows, heat)
        for logits, *wanted in zip(own.choices, *(answers.choices for answers in taught), strict=True):
            chances = (torch.stack(wanted) / heat).softmax(2).mean(0)
            loss = loss + functional.cross_entropy(logits / heat, chances, reduction="sum")
        return loss * heat**2  # which keeps the gradient's size whatever the temperature
