"""What the ledger keeps of one task.

Its counts, and so the project's totals, have this shape. Users' numbers stand in them as strings.

    tasks: corrected, finished, half_done, doubled, settled, gold, unsettled, maskable
    annotations: submitted, skipped, unreviewed, blind
    concerns: CONCERN: tasks, items
    people: USER: tasks, shared, skipped, hasty, timed, and of the paced tasks: paced, words, milliseconds
    pairs: "USER USER": documents; mentions, relations: shared, marked
    labels: LABEL: kept, suggested
    columns: each of the user's own
"""

from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations

from arcloop.masking.signs import is_maskable
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop.scoring.metrics import by_label, count_edits, mention_counts, relation_counts
from arcloop.text.words import count_words
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import gold_of
from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_labelstudio.submission import Submission
from arcloop_labelstudio.tasks import metadata_of, name_of
from arcloop_projects.review.concerns import SETTLED, Concern, remarks_on
from arcloop_projects.store.ledger import Effort, Facts, Remark, Tally, add_to

VERSION = 3  # raise it when a count changes its meaning, and every ledger is made again
# A task that was left open over lunch counts for no more than this.
_LONGEST_SECONDS, _LONGEST_SECONDS_PER_WORD = 300, 5


class Aid(StrEnum):
    """What an annotator began from."""

    SUGGESTION = "suggestion"
    BLIND = "blind"  # nothing, as `blind_share` drew the task
    OTHER = "other"


def _effort(submission: Submission) -> Effort | None:
    """None for a hasty or an unfit annotation, which says nothing of what the work takes."""
    annotation, shown = submission.annotation, submission.shown
    if submission.flaw or (annotation.seconds is None and shown is None):
        return None
    words, seconds = count_words(submission.document.text), annotation.seconds
    return Effort(
        at=annotation.updated,
        seconds=min(seconds, _LONGEST_SECONDS + _LONGEST_SECONDS_PER_WORD * words) if seconds and seconds > 0 else None,
        words=words,
        edits=None if shown is None else count_edits(submission.document, shown),
        aid=Aid.BLIND if submission.is_blind else Aid.SUGGESTION if submission.had_suggestion else Aid.OTHER,
    )


def _submission_counts(submission: Submission, effort: Effort | None) -> Tally:
    own = {"tasks": 1, "timed": int(submission.annotation.seconds is not None), "hasty": int(submission.is_hasty)}
    if effort and effort.seconds:
        own |= {"paced": 1, "words": effort.words, "milliseconds": round(1000 * effort.seconds)}
    counts = {"people": {str(submission.annotation.annotator): own}, "annotations": {"blind": int(submission.is_blind)}}
    if effort and (shown := submission.shown):
        mentions, arcs = (
            (submission.document.mentions, shown.mentions),
            (submission.document.relations, shown.relations),
        )
        for label, count in (*by_label([mentions]).items(), *by_label([arcs]).items()):
            add_to(counts, {"labels": {label: {"kept": count.correct, "suggested": count.predicted}}})
    return counts


def _pair_counts(one: Submission, other: Submission) -> Tally:
    own: Tally = {"documents": 1}
    for kind, count in (("mentions", mention_counts), ("relations", relation_counts)):
        found = count(one.document, other.document)
        own[kind] = {"shared": found.correct, "marked": found.gold + found.predicted}
    return {"pairs": {" ".join(map(str, sorted(r.annotation.annotator for r in (one, other)))): own}}


def _studio_counts(task: TaskRecord, annotations: Sequence[AnnotationRecord]) -> Tally:
    """By Label Studio's rules: a task is finished when as many people as it needs have submitted it."""
    n_people = len({annotation.annotator for annotation in annotations if not annotation.skipped})
    counts: Tally = {
        "tasks": {
            "corrected": int(any(annotation.is_gold for annotation in annotations)),
            "finished": int(n_people >= task.overlap),
            "half_done": int(0 < n_people < task.overlap),
        }
    }
    for annotation in annotations:
        if annotation.skipped:
            add_to(counts, {"annotations": {"skipped": 1}, "people": {str(annotation.annotator): {"skipped": 1}}})
        else:
            add_to(counts, {"annotations": {"submitted": 1, "unreviewed": int(annotation.unreviewed)}})
    return counts


def _remark(task: TaskRecord, concern: Concern, annotations: Sequence[AnnotationRecord], fault: Problem) -> Remark:
    """On a task that has annotations, and no document."""
    name, annotators = name_of(task.data, task.id), sorted({annotation.annotator for annotation in annotations})
    return Remark(task=task.id, concern=concern, weight=1, name=name, annotators=annotators, notes=[str(fault)])


def facts_of(task: TaskRecord, annotations: Sequence[AnnotationRecord], config: LabelConfig | None) -> Facts:
    """Without a config that can be read, only what Label Studio itself counts."""
    parts = [_studio_counts(task, annotations)]
    efforts: dict[int, Effort | None] = dict.fromkeys(annotation.id for annotation in annotations)
    remarks = []
    if gold := config and gold_of(task.id, task.data, annotations, config):
        remarks = remarks_on(gold)
        efforts |= {submission.annotation.id: _effort(submission) for submission in gold.submissions}
        parts += (_submission_counts(submission, efforts[submission.annotation.id]) for submission in gold.submissions)
        parts += (_pair_counts(*pair) for pair in combinations(gold.submissions, 2))
        parts.append({"columns": dict.fromkeys(metadata_of(task.data, gold.used[-1].config), 1)})
        parts.append({"tasks": {"unsettled" if gold.unsettled else "gold": 1}})
        parts.append({"tasks": {"maskable": int(is_maskable(gold.document.text))}})
        if len(gold.submissions) > 1:
            parts.append({"tasks": {"doubled": 1, "settled": sum(remark.concern == SETTLED for remark in remarks)}})
            parts += ({"people": {str(own.annotation.annotator): {"shared": 1}}} for own in gold.submissions)
    elif config and (submitted := [a for a in annotations if a.is_gold]):
        remarks = [_remark(task, Concern.UNFIT, submitted, config.why_no_text(task.data))]
    elif rejected := [annotation for annotation in annotations if annotation.accepted is False]:
        remarks = [_remark(task, Concern.OTHER, rejected, Fault.REJECTED.at(count=len(rejected)))]
    parts += ({"concerns": {remark.concern: {"tasks": 1, "items": remark.weight}}} for remark in remarks)
    counts: Tally = {}
    for part in parts:
        add_to(counts, part)
    return Facts(counts=counts, remarks=remarks, efforts=efforts)
