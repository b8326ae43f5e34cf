"""How many suggested mentions and arcs the editor marks, and how many of the wrong ones: doubt.py MODEL CORPUS."""

import sys
from collections import Counter
from pathlib import Path

from arcloop.drawing.doubt import doubtful, doubtful_arcs
from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop.predicting.suggester import Suggester
from arcloop_cli.corpora import labelled_documents


def main(model: str, corpus: str) -> None:
    """An item is wrong if the gold lacks it."""
    gold = labelled_documents([Path(corpus)])
    counts: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    for right, suggested in zip(gold, Suggester(load_model(find_model(model))).annotate(gold), strict=True):
        outlined = {*doubtful(suggested), *doubtful_arcs(suggested)}
        for noun, items, wanted in (
            ("mentions", suggested.mentions, right.mentions),
            ("arcs", suggested.relations, right.relations),
        ):
            for item in items:
                kinds = [f"all {noun}"] + [f"wrong {noun}"] * (item not in wanted)
                counts.update(kinds)
                marked.update(kinds if item in outlined else ())
    for kind, count in sorted(counts.items()):
        print(f"{kind}: {marked[kind] / count:.1%} of {count} are marked")


if __name__ == "__main__":
    main(*sys.argv[1:])
