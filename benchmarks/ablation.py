"""What each member, the vote or the averaging, and the sieves add: ablation.py MODEL CORPUS."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from arcloop.document import Document
from arcloop.models.catalogue import find_model
from arcloop.neural.folder import assemble, load_model
from arcloop.neural.model import Model
from arcloop.neural.papers.pipeline import Pipeline
from arcloop.scoring.metrics import mention_counts, relation_counts, total
from arcloop_cli.corpora import labelled_documents


def scores(gold: Sequence[Document], found: Sequence[Document]) -> list[float]:
    return [total(count, zip(gold, found, strict=True)).f1 for count in (mention_counts, relation_counts)]


def remembered(method: Callable[[Sequence[Document]], Any]) -> Callable[[Sequence[Document]], Any]:
    cached = cache(method)
    return lambda documents: cached(tuple(documents))


def show(name: str, row: Sequence[float]) -> None:
    print(f"{name:58} mentions {row[0]:.3f}" + (f"  relations {row[1]:.3f}" if len(row) > 1 else ""), flush=True)


def of_pipeline(model: Pipeline, gold: Sequence[Document]) -> None:
    for tagger in model.taggers:
        tagger.tag = remembered(tagger.tag)
    bare = model.decoding.model_copy(update={"sieves": False})
    alone = [scores(gold, assemble([tagger], bare).annotate(gold))[0] for tagger in model.taggers]
    show("mean of single taggers", [fmean(alone)])
    if model.classifiers:
        show("vote", scores(gold, assemble(model.members, bare).annotate(gold)))
        found = model.annotate(gold)
        show("vote and sieves", scores(gold, found))
        single = [scores(gold, assemble([member]).relate(found)) for member in model.classifiers]
        show(
            "the same mentions, mean of single pair classifiers",
            [fmean(column) for column in zip(*single, strict=True)],
        )
        show("vote on gold mentions", scores(gold, model.relate(gold)))


def of_ensemble(model: Model, gold: Sequence[Document]) -> None:
    for member in model.members:
        show(member.spec.encoder, scores(gold, assemble([member], model.decoding).annotate(gold)))
    show("all members, averaged", scores(gold, model.annotate(gold)))


if __name__ == "__main__":
    loaded, corpus = load_model(find_model(sys.argv[1])), labelled_documents([Path(sys.argv[2])])
    (of_pipeline if isinstance(loaded, Pipeline) else of_ensemble)(loaded, corpus)
