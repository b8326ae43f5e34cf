"""What a simulation gives: for each order, a point per round."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

Point = dict[str, Any]  # words, documents, f1, mention_f1, relation_f1 and edits_per_document, as in curves.json
Curves = dict[str, list[Point]]


def mean_curves(runs: Sequence[Curves]) -> Curves:
    """The mean of several runs, round by round."""
    curves: Curves = {}
    for order in runs[0]:
        rounds = zip(*(run[order] for run in runs), strict=True)
        curves[order] = [{key: fmean(point[key] for point in points) for key in points[0]} for points in rounds]
        for point in curves[order]:
            point.update(words=round(point["words"]), documents=round(point["documents"]))
    return curves


def words_to_reach(curve: Sequence[Point], f1: float) -> float | None:
    """Where the curve first reaches this F1, read off straight lines between its points."""
    for index, point in enumerate(curve):
        if point["f1"] >= f1:
            before = curve[index - 1] if index else point
            share = (f1 - before["f1"]) / (point["f1"] - before["f1"]) if index else 0
            return float(before["words"] + share * (point["words"] - before["words"]))
    return None
