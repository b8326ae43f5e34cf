"""Rehearsal: the serving suggester labels open tasks, and the candidate learns those too, so as not to forget."""

from collections.abc import Sequence
from dataclasses import replace

from arcloop.document import Document
from arcloop.neural.model import Model
from arcloop.predicting.suggester import Suggester
from arcloop_projects.memory.evidence import Correction
from arcloop_projects.memory.memories import MAX_TASKS, within_limits
from arcloop_projects.memory.memory import Memory
from arcloop_trainer.retraining.comparison import counts_by_label
from arcloop_trainer.retraining.habits import Habits
from arcloop_trainer.retraining.incumbent import shown_labels
from arcloop_trainer.retraining.material import restricted
from arcloop_trainer.training.plan import Plan

LEAST_F1, MIN_EVIDENCE = 0.6, 15  # a label is not rehearsed if so many items of the gold agree with it less than this


def labelled(
    texts: Sequence[str],
    teacher: Suggester,
    record: Sequence[tuple[Document, Document]],
    known: frozenset[str],
    wanted: frozenset[str],
) -> list[Document]:
    """The texts as the teacher would label them. They say nothing about a label that is `wanted` but not `known` to it.

    Nor about one that annotators use differently, by the `record` of (gold, suggested) pairs. Sentences that would go
    against their habits are cut out. Codes are left out too: the coder does not forget.
    """
    disputed = {
        label
        for label, counts in counts_by_label(record).items()
        if max(counts.gold, counts.predicted) >= MIN_EVIDENCE and counts.f1 < LEAST_F1
    }
    trusted = known - disputed
    habits, taught = Habits.of(record, trusted), teacher.annotate([Document(text=text) for text in texts])
    if habits != Habits():
        taught = teacher.annotate([Document(text=text) for text in map(habits.undisputed_text, taught) if text.strip()])
    documents = []
    for document in taught:
        document = restricted(document, trusted)
        uncoded = document.with_mentions({m: m.with_attributes(m.attributes) for m in document.mentions})
        documents.append(replace(uncoded, unchecked=(wanted | known) - trusted))
    return documents if any(document.mentions for document in documents) else []


def rehearsal_for(model: Model, plan: Plan, texts: Sequence[str]) -> list[Document]:
    """The same outside a project. The plan's gold counts as corrections of the model, so the two do not contradict."""
    gold = plan.train[:MAX_TASKS]
    record = [
        (document, predicted.with_mentions({m: None for m in predicted.mentions if m.label in document.unchecked}))
        for document, predicted in zip(gold, Suggester(model).annotate(gold), strict=True)
    ]
    corrections = [
        Correction(task=number, revision=1, gold=document, shown=predicted, unaided=predicted)
        for number, (document, predicted) in enumerate(record)
    ]
    teacher = Suggester(model, memory=Memory(within_limits(corrections)))
    return labelled(texts, teacher, record, shown_labels(model), plan.labels.names | plan.labels.attribute_names)
