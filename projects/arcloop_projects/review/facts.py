"""What the ledger keeps of one task.

Its counts, and so the project's totals, have this shape. Users' numbers stand in them as strings.

    tasks: corrected, finished, half_done, doubled, settled
    annotations: submitted, skipped, unreviewed, blind
    concerns: CONCERN: tasks, items
    people: USER: tasks, skipped, hasty, timed, and of the paced tasks: paced, words, milliseconds
    pairs: "USER USER": documents; mentions, relations: shared, marked
    labels: LABEL: kept, suggested
    columns: each of the user's own
"""

from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations

from arcloop.scoring.metrics import by_label, count_edits, mention_counts, relation_counts
from arcloop.text.words import count_words
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import gold_of
from arcloop_labelstudio.reading import Reading
from arcloop_labelstudio.records import AnnotationRecord, TaskRecord
from arcloop_labelstudio.tasks import metadata_of, name_of
from arcloop_projects.review.concerns import Concern, remarks_on
from arcloop_projects.store.ledger import Effort, Facts, Remark, Tally, add_to

VERSION = 1  # raise it when a count changes its meaning, and every ledger is made again
# A task that was left open over lunch counts for no more than this.
_LONGEST_SECONDS, _LONGEST_SECONDS_PER_WORD = 300, 5


class Aid(StrEnum):
    """What an annotator began from."""

    SUGGESTION = "suggestion"
    BLIND = "blind"  # nothing, as `blind_share` drew the task
    OTHER = "other"


def _effort(reading: Reading) -> Effort | None:
    """None for a hasty or an unfit annotation, which says nothing of what the work takes."""
    annotation, shown = reading.annotation, reading.shown
    if reading.distrust or (annotation.seconds is None and shown is None):
        return None
    words, seconds = count_words(reading.document.text), annotation.seconds
    return Effort(
        at=annotation.updated,
        seconds=min(seconds, _LONGEST_SECONDS + _LONGEST_SECONDS_PER_WORD * words) if seconds and seconds > 0 else None,
        words=words,
        edits=None if shown is None else count_edits(reading.document, shown),
        aid=Aid.BLIND if reading.is_blind else Aid.SUGGESTION if reading.had_suggestion else Aid.OTHER,
    )


def _reading_counts(reading: Reading, effort: Effort | None) -> Tally:
    own = {"tasks": 1, "timed": int(reading.annotation.seconds is not None), "hasty": int(reading.is_hasty)}
    if effort and effort.seconds:
        own |= {"paced": 1, "words": effort.words, "milliseconds": round(1000 * effort.seconds)}
    counts = {"people": {str(reading.annotation.annotator): own}, "annotations": {"blind": int(reading.is_blind)}}
    if effort and (shown := reading.shown):
        mentions, arcs = (reading.document.mentions, shown.mentions), (reading.document.relations, shown.relations)
        for label, count in (*by_label([mentions]).items(), *by_label([arcs]).items()):
            add_to(counts, {"labels": {label: {"kept": count.correct, "suggested": count.predicted}}})
    return counts


def _pair_counts(one: Reading, other: Reading) -> Tally:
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


def facts_of(task: TaskRecord, annotations: Sequence[AnnotationRecord], config: LabelConfig | None) -> Facts:
    """Without a config that can be read, only what Label Studio itself counts."""
    parts = [_studio_counts(task, annotations)]
    efforts: dict[int, Effort | None] = dict.fromkeys(annotation.id for annotation in annotations)
    remarks = []
    if gold := config and gold_of(task.id, task.data, annotations, config):
        remarks = remarks_on(gold)
        efforts |= {reading.annotation.id: _effort(reading) for reading in gold.readings}
        parts += (_reading_counts(reading, efforts[reading.annotation.id]) for reading in gold.readings)
        parts += (_pair_counts(*pair) for pair in combinations(gold.readings, 2))
        parts.append({"columns": dict.fromkeys(metadata_of(task.data, gold.used[-1].config), 1)})
        if len(gold.readings) > 1:
            parts.append({"tasks": {"doubled": 1, "settled": int(gold.is_settled)}})
    elif config and (annotators := sorted({a.annotator for a in annotations if a.is_gold})):
        name, notes = name_of(task.data, task.id), [f"it is annotated, but has no text in data.{config.field}."]
        remarks = [Remark(task=task.id, concern=Concern.UNFIT, weight=1, name=name, annotators=annotators, notes=notes)]
    parts += ({"concerns": {remark.concern: {"tasks": 1, "items": remark.weight}}} for remark in remarks)
    counts: Tally = {}
    for part in parts:
        add_to(counts, part)
    return Facts(counts=counts, remarks=remarks, efforts=efforts)
