"""How far annotators agree: pairwise F1, which unlike kappa copes with nesting and arcs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from arcloop.document import Document
from arcloop.scoring.metrics import ALL, Counts, by_label, pooled_counts

Versions = Mapping[str, Document]  # one text, by annotator


def _scores(pairs: list[tuple[Document, Document]]) -> dict[str, Any]:
    report = {}
    for kind in ("mentions", "relations"):
        counts = by_label([(getattr(one, kind), getattr(other, kind)) for one, other in pairs])
        overall = sum(counts.values(), Counts()).f1 if counts else None
        report[kind] = {ALL: overall, "labels": {label: count.f1 for label, count in counts.items()}}
    return report


def agreement(documents: Iterable[tuple[object, Versions]]) -> dict[str, Any]:
    """From (task, versions): F1 for each pair of annotators and for all, and the disputed documents, worst first."""
    pairs: dict[tuple[str, str], list[tuple[Document, Document]]] = defaultdict(list)
    disputed: list[dict[str, Any]] = []
    for task, versions in documents:
        counts = Counts()
        for one, other in combinations(sorted(versions), 2):
            pairs[one, other].append((versions[one], versions[other]))
            counts += pooled_counts(versions[one], versions[other])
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
