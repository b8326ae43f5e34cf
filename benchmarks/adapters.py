"""A new schema from few documents, on the real loop: adapters.py CORPORA [CORPUS...] [--seeds N].

A careful annotator corrects 20 documents of a corpus's training split, whose others are the open tasks. The light run
and then the adapter's trial are made, gate included, and /predict is scored on the validation split after each.
Another project gets 60 documents and the light model alone. Times are the processor's, in this one process.
"""

import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import torch

from annotators import careful
from arcloop.document import Document
from arcloop.scoring import metrics
from arcloop_projects.store import jobs
from arcloop_projects.store.records import JobKind
from loop import Setup, Team, annotate, f1, project, seeds_of, show, suggested, trial_parser
from switches import caching

SPLITS = {"ct-ebm-sp": "dev", "chemu-ref": "valid", "meddocan": "dev"}


def scores(team: Team, test: Sequence[Document]) -> list[float]:
    """Strict F1 of the mentions, and of the arcs."""
    found = suggested(team, test)
    return [f1(test, found, count) for count in (metrics.mention_counts, metrics.relation_counts)]


def seconds(team: Team, until: JobKind | None = None) -> float:
    """Do the waiting jobs."""
    start = time.process_time()
    team.work(until)
    return time.process_time() - start


def trial(documents: Sequence[Document], test: Sequence[Document], count: int, encoder: str) -> list[float]:
    """The scores after the light run and after all runs, and the time to the second over the time to the first."""
    with project([*documents, *test], "none", [d.text for d in documents[count:]], encoder=encoder) as team:
        with team.database.write() as db:
            jobs.report_worker(db, "this process", ["local"], cuda=False)
        annotate(team, documents[:count], careful, random.Random(0))
        team.request_run()
        light_time, light = seconds(team, JobKind.TEACH), scores(team, test)
        ratio = 1 + seconds(team) / light_time
        print(f"  {count} documents: {team.status()['versions'][-1]['reason']}", flush=True)
        return [*light, *scores(team, test), ratio]


if __name__ == "__main__":
    parser = trial_parser(__doc__)
    parser.add_argument("names", nargs="*", default=list(SPLITS), help=", ".join(SPLITS))
    parser.add_argument("--without-60", action="store_true", help="leave out the light model with 60 documents")
    parser.add_argument("--cache", type=Path, help="as in loop.py; the times then mean nothing")
    given = parser.parse_intermixed_args()
    torch.set_num_threads(1)
    setup = Setup(given.corpora, seeds_of(given), ())
    with patch.object(jobs, "WORKER_SILENCE", 10**6), caching(given.cache) if given.cache else nullcontext():
        for name in given.names:
            print(f"== {name}", flush=True)
            valid = setup.documents(f"{name}/{SPLITS[name]}")
            shuffles = [setup.documents(f"{name}/train", seed) for seed in setup.seeds]
            titles = ("light, mentions", "light, arcs", "adapter, mentions", "adapter, arcs", "time against the light")
            for title, values in zip(
                titles, zip(*(trial(own, valid, 20, "") for own in shuffles), strict=True), strict=True
            ):
                show(title, values)
            if not given.without_60:
                more = [trial(own, valid, 60, "light") for own in shuffles]
                for place, kind in enumerate(("mentions", "arcs")):
                    show(f"light with 60, {kind}", [own[place] for own in more])
