"""How much work annotators put in, and how much of what was suggested they kept."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from arcloop.document import Document
from arcloop.scoring.metrics import Counts, by_label, count_edits
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import GoldTask
from arcloop_labelstudio.results.reader import read_result

_N_POINTS = 24


@dataclass(frozen=True)
class Effort:
    """The series are (time, value), each point over a run of successive annotations."""

    edits: list[tuple[float, float]]
    seconds: list[tuple[float, float]]
    accepted: dict[str, Counts]  # by label; precision is the share of suggestions kept unchanged


def _groups(values: Sequence[tuple[float, float]]) -> list[Sequence[tuple[float, float]]]:
    ordered, size = sorted(values), max(1, -(-len(values) // _N_POINTS))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def effort_of(tasks: Sequence[GoldTask], config: LabelConfig) -> Effort:
    edits, seconds = [], []
    accepted: dict[str, Counts] = defaultdict(Counts)
    for reading in (reading for task in tasks for reading in task.readings):
        annotation, document = reading.annotation, reading.document
        if annotation.seconds is not None:
            seconds.append((annotation.updated, annotation.seconds))
        if annotation.suggestion and annotation.suggestion.get("result") is not None:
            suggested = read_result(annotation.suggestion["result"], document.text, config)[0]
        elif annotation.prediction is None and annotation.seconds is not None:
            suggested = Document(text=document.text)
        else:
            continue  # imported, or its suggestion is not fetched yet
        edits.append((annotation.updated, float(count_edits(document, suggested))))
        counts = (
            by_label([(document.mentions, suggested.mentions)]),
            by_label([(document.relations, suggested.relations)]),
        )
        for label, count in (*counts[0].items(), *counts[1].items()):
            accepted[label] += count
    return Effort(
        edits=[(group[-1][0], fmean(value for _, value in group)) for group in _groups(edits)],
        # The median, since a task left open over lunch counts those hours.
        seconds=[(group[-1][0], median(value for _, value in group)) for group in _groups(seconds)],
        accepted={label: count for label, count in sorted(accepted.items()) if count.predicted},
    )
