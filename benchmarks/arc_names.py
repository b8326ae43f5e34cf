"""How many arcs `name_arcs` names, and how rightly, if they are drawn without names: arc_names.py MODEL CORPUS."""

import sys
from dataclasses import replace
from pathlib import Path

from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop_cli.corpora import labelled_documents
from arcloop_projects.suggesting.naming import SURE


def main(name: str, corpus: str) -> None:
    """Annotators draw only the arcs that were not suggested, which are the harder ones. So those are given apart."""
    gold, model = labelled_documents([Path(corpus)]), load_model(find_model(name))
    drawn = [replace(d, relations=tuple(replace(arc, label="") for arc in d.relations)) for d in gold]
    outcomes = []  # for each gold arc: whether it was suggested, named, and named rightly
    for right, suggested, named in zip(gold, model.annotate(gold), model.name_arcs(drawn), strict=True):
        pairs = {(arc.source, arc.target) for arc in suggested.relations}
        names = {(arc.source, arc.target): arc.label for arc in named.relations if (arc.score or 0) >= SURE}
        for arc in right.relations:
            ends = arc.source, arc.target
            outcomes.append((ends in pairs, ends in names, names.get(ends) == arc.label))
    for title, own in (("All arcs", outcomes), ("Arcs not suggested", [o for o in outcomes if not o[0]])):
        n_named, n_right = sum(outcome[1] for outcome in own), sum(outcome[2] for outcome in own)
        print(f"{title}: {n_named / len(own):.1%} of {len(own)} are named, {n_right / n_named:.1%} of those rightly")


if __name__ == "__main__":
    main(*sys.argv[1:])
