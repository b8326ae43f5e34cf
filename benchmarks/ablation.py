"""What each member, the vote or the averaging, and the sieves add: ablation.py MODEL CORPUS [OTHER]...

Each OTHER is a joint model. It is scored alone, and with MODEL's first member added to its own.
"""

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


def of_ensemble(model: Model, gold: Sequence[Document], others: Sequence[str]) -> None:
    encoder = model.members[0].encoder  # a transformer is slow, so it reads the corpus only once
    encode = remembered(encoder.encode)
    encoder.encode = lambda texts: encode(list(map(tuple, texts)))
    for member in model.members:
        show(member.spec.encoder, scores(gold, assemble([member], model.decoding).annotate(gold)))
    show("all members, averaged", scores(gold, model.annotate(gold)))
    for name in others:
        other = load_model(find_model(name))
        show(name, scores(gold, other.annotate(gold)))
        joined = assemble([*other.members, model.members[0]], other.decoding)
        show("  with the first member", scores(gold, joined.annotate(gold)))


if __name__ == "__main__":
    loaded, corpus = load_model(find_model(sys.argv[1])), labelled_documents([Path(sys.argv[2])])
    if isinstance(loaded, Pipeline):
        of_pipeline(loaded, corpus)
    else:
        of_ensemble(loaded, corpus, sys.argv[3:])
