"""How many suggested mentions the editor outlines, and how many of the wrong ones: doubt.py MODEL CORPUS."""

import sys
from collections import Counter
from pathlib import Path

from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop.predicting.suggester import Suggester
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.results.doubt import doubtful


def main(model: str, corpus: str) -> None:
    """A mention is wrong if the gold lacks it, and faulty if that is so, or its code or an arc from it is wrong."""
    gold = labelled_documents([Path(corpus)])
    counts: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    for right, suggested in zip(gold, Suggester(load_model(find_model(model))).annotate(gold), strict=True):
        outlined, codes = doubtful(suggested), {mention: mention.code for mention in right.mentions}
        with_wrong_arc = {a.source for a in suggested.relations if a not in right.relations and a.target in codes}
        for mention in suggested.mentions:
            is_wrong = mention not in codes
            is_faulty = is_wrong or codes[mention] != mention.code or mention in with_wrong_arc
            kinds = [kind for kind, holds in (("all", True), ("wrong", is_wrong), ("faulty", is_faulty)) if holds]
            counts.update(kinds)
            marked.update(kinds if mention in outlined else ())
    for kind, count in counts.items():
        print(f"{kind} mentions: {marked[kind] / count:.1%} of {count} are outlined")


if __name__ == "__main__":
    main(*sys.argv[1:])
