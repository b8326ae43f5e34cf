"""Damage 5% of a corpus's mentions and arcs, and count the audit's top 50 that are real: audit_precision.py CORPUS."""

import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from arcloop.document import Document, Mention
from arcloop.models.config import Schema
from arcloop.text.words import split_words
from arcloop_cli.corpora import labelled_documents
from arcloop_trainer.mistakes import Finding, audit
from arcloop_trainer.training.recipe import read_recipe

SHARE, TOP = 0.05, 50


def damage(document: Document, schema: Schema, rng: random.Random) -> Document:
    """A mention is deleted, resized by a word or relabelled. An arc is deleted, relabelled or pointed elsewhere."""
    words, becomes = split_words(document.text), {}
    for mention in document.mentions:
        harm = (
            rng.choice(["delete", "resize", *["relabel"] * (len(schema.mention_labels) > 1)])
            if rng.random() < SHARE
            else None
        )
        if harm == "resize":
            first, last = words.covering(mention.fragments[0])
            choices = [
                (a, b)
                for a, b in ((first - 1, last), (first + 1, last), (first, last - 1), (first, last + 1))
                if 0 <= a < b <= len(words)
            ]
            becomes[mention] = replace(mention, fragments=(words.span(*rng.choice(choices)), *mention.fragments[1:]))
        elif harm == "relabel":
            becomes[mention] = replace(
                mention, label=rng.choice([x for x in schema.mention_labels if x != mention.label])
            )
        elif harm is None:
            becomes[mention] = mention
    arcs = []
    for arc in (arc for arc in document.relations if arc.source in becomes and arc.target in becomes):
        arc = replace(arc, source=becomes[arc.source], target=becomes[arc.target])
        harm = rng.choice(["delete", "relabel", "move"]) if rng.random() < SHARE else None
        labels = [label for label in schema.relation_labels if label != arc.label]
        targets = [mention for mention in becomes.values() if mention not in (arc.source, arc.target)]
        if harm == "relabel" and labels:
            arcs.append(replace(arc, label=rng.choice(labels)))
        elif harm == "move" and targets:
            arcs.append(replace(arc, target=rng.choice(targets)))
        elif harm is None:
            arcs.append(arc)
    return document.annotated(set(becomes.values()), set(arcs))


def is_real(finding: Finding, clean: Document, damaged: Document) -> bool:
    """It must name the very mention, or the very pair, that was changed."""
    if not finding.kind.endswith("arc"):
        return not set(finding.mentions).isdisjoint(set(clean.mentions) ^ set(damaged.mentions))

    def labels(document: Document) -> set[str]:
        source, target = finding.mentions
        return {arc.label for arc in document.relations if same(arc.source, source) and same(arc.target, target)}

    def same(one: Mention, other: Mention) -> bool:
        return one == other or (other not in clean.mentions and one.overlaps(other))

    return labels(clean) != labels(damaged)


def main(corpus: str) -> None:
    clean, rng = labelled_documents([Path(corpus)]), random.Random(0)
    schema = Schema().extended(clean)
    damaged = [damage(document, schema, rng) for document in clean]
    top = audit(damaged, read_recipe("quick"))[:TOP]
    verdicts = [(finding.kind, is_real(finding, clean[finding.document], damaged[finding.document])) for finding in top]
    print(f"{sum(real for _, real in verdicts)} of the top {len(top)} findings are real damage")
    for kind, count in Counter(kind for kind, _ in verdicts).most_common():
        print(f"  {kind}: {verdicts.count((kind, True))} of {count}")


if __name__ == "__main__":
    main(sys.argv[1])
