"""How far annotators agree: pairwise F1, which unlike kappa copes with nesting and arcs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from arcloop.document import Document
from arcloop.scoring.metrics import (
    ALL,
    Counts,
    attribute_counts,
    by_label,
    by_value,
    code_counts,
    mention_counts,
    relation_counts,
    total,
)

Versions = Mapping[str, Document]  # one text, by annotator
KINDS = ("mentions", "relations", "attributes", "codes")


def _scores(pairs: list[tuple[Document, Document]]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for kind in ("mentions", "relations"):
        counts = by_label([(getattr(one, kind), getattr(other, kind)) for one, other in pairs])
        overall = sum(counts.values(), Counts()).f1 if counts else None
        report[kind] = {ALL: overall, "labels": {label: count.f1 for label, count in counts.items()}}
    # An attribute counts where both were offered it.
    offered = [(replace(one, unchecked=one.unchecked | other.unchecked), other) for one, other in pairs]
    values = by_value(offered)
    report["attributes"] = {
        ALL: sum(values.values(), Counts()).f1 if values else None,
        "labels": {value: count.f1 for value, count in values.items()},
    }
    codes = total(code_counts, pairs)
    report["codes"] = {ALL: codes.f1 if codes.gold or codes.predicted else None, "labels": {}}
    return report


def _all_counts(one: Document, other: Document) -> Counts:
    """Unlike `pooled_counts`, the same whichever of the two comes first."""
    offered = replace(one, unchecked=one.unchecked | other.unchecked)
    counts = mention_counts(one, other) + relation_counts(one, other)
    return counts + attribute_counts(offered, other) + code_counts(one, other)


def agreement(documents: Iterable[tuple[object, Versions]]) -> dict[str, Any]:
    """From (task, versions): F1 for each pair of annotators and for all, and the disputed documents, worst first."""
    pairs: dict[tuple[str, str], list[tuple[Document, Document]]] = defaultdict(list)
    disputed: list[dict[str, Any]] = []
    for task, versions in documents:
        counts = Counts()
        for one, other in combinations(sorted(versions), 2):
            pairs[one, other].append((versions[one], versions[other]))
            counts += _all_counts(versions[one], versions[other])
        if differences := counts.gold + counts.predicted - 2 * counts.correct:
            name = next(iter(versions.values())).name
            disputed.append(
                {
                    "task": task,
                    "name": name,
                    "annotators": sorted(versions),
                    "differences": differences,
                    "f1": counts.f1,
                }
            )
    return {
        **_scores([pair for shared in pairs.values() for pair in shared]),
        "pairs": [
            {"annotators": list(key), "documents": len(shared), **_scores(shared)}
            for key, shared in sorted(pairs.items())
        ],
        "disputed": sorted(disputed, key=lambda item: -item["differences"]),
    }
