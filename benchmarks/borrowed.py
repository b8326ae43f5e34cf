"""Borrowed labels on the real loop: borrowed.py CORPORA [--seeds N] [--tasks 10 20 50].

A project has some of `clinical-es`'s labels under names of its own. A careful annotator corrects texts of CT-EBM-SP's
dev set, which the starter has not learnt from, and every score is strict F1 on 100 others of them, memory included.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import torch

from annotators import careful
from arcloop.api import load
from arcloop.document import Document
from arcloop.models.renaming import Renaming
from arcloop.scoring.metrics import mention_counts, relation_counts
from arcloop_backend.background.matcher import Matcher
from arcloop_labelstudio.config.reader import read_config
from arcloop_projects.suggesting.choice import served
from loop import SPLITS, Setup, annotate, f1, frozen, project, seeds_of, show, suggested, trial_parser

STARTER = "clinical-es"
OURS = Renaming(
    mentions={"DISO": "ENFERMEDAD", "CHEM": "FARMACO", "PROC": "PROCEDIMIENTO", "ANAT": "ANATOMIA"},
    arcs={"Location_of": "LOCALIZA", "Used_for": "SE_USA_PARA"},
)
BY_HAND = ",".join(f"{ours}={STARTER}:{theirs}" for theirs, ours in (OURS.mentions | OURS.arcs).items())
_N_TESTED = 100


def trial(documents: Sequence[Document], seed: int, steps: Sequence[int]) -> dict[str, list[float]]:
    """F1 of mentions and of arcs: the starter's, and then each stage's less that."""
    test, rng = documents[-_N_TESTED:], random.Random(seed)

    def scores(found: Sequence[Document]) -> list[float]:
        return [f1(test, found, count) for count in (mention_counts, relation_counts)]

    def gains(found: Sequence[Document]) -> list[float]:
        return [after - before for after, before in zip(scores(found), own, strict=True)]

    own = scores(list(map(OURS.document, load(STARTER, device="cpu").suggester.annotate(test))))
    found = {"The starter's own F1 on these labels": own}
    with project(documents, "none", labels=BY_HAND) as team:
        found["Mapped by hand, on the first task, less that"] = gains(suggested(team, test))
    with project(documents, "none", labels="auto") as team:
        matcher = Matcher(team.service)
        for start, end in pairwise((0, 5, *steps)):
            for document in documents[start:end]:
                annotate(team, [document], careful, rng)
                matcher.tick()
            if start:
                team.retrain()
            found[f"With labels=auto, after {end} tasks, less that"] = gains(suggested(team, test))
            with team.database.read() as db:
                folder = served(db, team.service.settings, team.project, read_config(team.config)).folder
            found[f"The same without memory ({end})"] = gains(frozen(str(folder), team, test))
            print(f"  seed {seed}, {end} tasks: {[*found.values()][-2:]} {team.status()['sources']}", flush=True)
    return found


if __name__ == "__main__":
    parser = trial_parser(__doc__)
    parser.add_argument("--tasks", type=int, nargs="*", default=[10, 20, 50], help="after which a run is made")
    given = parser.parse_args()
    torch.set_num_threads(1)
    setup, figures = Setup(given.corpora, seeds_of(given), ()), defaultdict(list)
    for seed in setup.seeds:
        for title, pair in trial(
            list(map(OURS.document, setup.documents(SPLITS[STARTER], seed))), seed, given.tasks
        ).items():
            figures[title].append(pair)
    for title, pairs in figures.items():
        print(f"{title}:")
        for kind, values in zip(("mentions", "arcs"), zip(*pairs, strict=True), strict=True):
            show(kind, values)
