"""Examining a candidate: both whole suggesters read the same texts, and the gate gets the evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from arcloop.document import CODE, Document
from arcloop.neural.model import Model
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import Counts
from arcloop_projects.memory.evidence import Lesson
from arcloop_projects.memory.memory import Learnt, Memory
from arcloop_trainer.retraining.comparison import counts_by_label, score, tallies
from arcloop_trainer.retraining.drift import drift_of
from arcloop_trainer.retraining.gate import Evidence, Verdict, judge, judge_first
from arcloop_trainer.retraining.habits import Habits
from arcloop_trainer.retraining.incumbent import Incumbent, shown_labels
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.scrambling import scrambled

MIN_WITNESS_DOCUMENTS = 25  # a model that has learnt from fewer cannot say that an annotator's labels are wrong
_MAX_RECALLED = 200  # of the latest corrected texts, read again to see which phrases the candidate has learnt


@dataclass(frozen=True, kw_only=True)
class Examination:
    """The verdict on a candidate, with what the store keeps of it."""

    verdict: Verdict
    report: dict[str, Any]
    learnt: list[str]  # see `Version.learnt`
    scrambled: set[int]  # ids of annotations


def _scrambled_batches(material: Material, incumbent: Incumbent) -> list[tuple[list[Lesson], str]]:
    """Each annotator's scrambled tasks, with the cause: among those since the last run, or the last promotion."""
    by_annotator: dict[int, list[Lesson]] = defaultdict(list)
    for lesson in (*material.train, *material.held_out):
        if not lesson.is_vouched_for:
            by_annotator[lesson.annotator].append(lesson)
    corrections = {correction.task: correction for correction in incumbent.corrections}
    known = incumbent.labels if incumbent.n_documents >= MIN_WITNESS_DOCUMENTS else frozenset()
    found = []
    for lessons in by_annotator.values():
        for since in sorted({incumbent.serving.learnt.revision, material.last_trained}):
            batch = [lesson for lesson in lessons if lesson.revision > since]
            if cause := scrambled([corrections[lesson.task] for lesson in batch], known):
                found.append((batch, cause))
                break
    return found


def _refusal(batches: Sequence[tuple[list[Lesson], str]]) -> Verdict:
    causes = [f"in {len(batch)} tasks by annotator {batch[0].annotator}, {cause}" for batch, cause in batches]
    return Verdict(
        False,
        f"it was trained on gold that looks scrambled: {'; '.join(causes)}",
        "Those tasks are still exported, but are not learnt from until they are saved again. If they are right, run "
        "`arcloop trust`.",
    )


def _own_memory(candidate: Suggester, incumbent: Incumbent, material: Material) -> Memory:
    """The candidate's memory, which gives way wherever its model has learnt a phrase."""
    corrections = incumbent.memory.corrections
    recalled = [correction.gold.text for correction in corrections if correction.corrected_phrases][:_MAX_RECALLED]
    predicted = candidate.annotate(
        [Document(text=text) for text in (*recalled, *material.to_watch)] if recalled else []
    )
    keys = Memory(corrections).learnt_by(predicted)
    return Memory(corrections, Learnt(material.revision, frozenset(keys)))


def examine(model: Model, incumbent: Incumbent, material: Material, *, must_win: bool) -> Examination:
    """Neither model may have learnt from the material's held-out documents."""
    config = incumbent.config
    unaided = replace(incumbent.suggester, predictor=model, memory=None)
    memory = _own_memory(unaided, incumbent, material)
    candidate = replace(unaided, memory=memory)
    gold = [lesson.gold for lesson in material.held_out]
    texts = [Document(text=text) for text in (*(document.text for document in gold), *material.to_watch)]
    after, before = candidate.annotate(texts), incumbent.suggester.annotate(texts)
    batches = _scrambled_batches(material, incumbent)
    if batches:
        verdict = _refusal(batches)
    elif incumbent.model is None:
        own = unaided.annotate(gold)
        found = sum(counts_by_label(zip(gold, own, strict=True)).values(), Counts())
        verdict = judge_first(found, suggests_anything=bool(shown_labels(model) & set(model.schema.mention_labels)))
    else:
        old = {name for name in config.names if name.casefold() in map(str.casefold, incumbent.labels)}
        old |= {CODE} if incumbent.model.schema.has_codes else set()
        record = counts_by_label(incumbent.record)
        evidence = Evidence(
            n_held_out=len(gold),
            by_label=tallies(material.held_out, before[: len(gold)], after[: len(gold)]),
            new_labels=(shown_labels(model) & config.names) - old,
            drift=drift_of(before, after, record, old, Habits.of(incumbent.record, old)),
            record=sum((counts for label, counts in record.items() if label in old), Counts()),
        )
        verdict = judge(evidence, must_win=must_win)
    report = {
        "scores": score(gold, after[: len(gold)], config.names),
        "compared_with": incumbent.serving.version,
        "its_scores": score(gold, before[: len(gold)], config.names) if incumbent.model else None,
        "held_out": len(gold),
        "withheld": [label for label in model.decoding.calibration.withheld if label in config.names],
    }
    doubted = {id_ for batch, _ in batches for lesson in batch for id_ in lesson.annotations}
    return Examination(verdict=verdict, report=report, learnt=sorted(memory.learnt.keys), scrambled=doubted)
