"""Simulated annotators on the real loop, gate included: loop.py CORPORA [TRIAL...] [--seeds N] [--without MECHANISM].

The backend's own code takes the requests and does the jobs, in this process. Corrections come from a split that the
starter has not seen, and no score is taken on a document that was corrected.
"""

import argparse
import gzip
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

import torch

from annotators import (
    Annotator,
    anchored,
    careful,
    hasty,
    scatterer,
    scrambler,
    sloppy,
    with_temperatures,
    with_times,
    with_volumes,
    without_volumes,
)
from arcloop.document import Document
from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop.neural.sources import load_predictor
from arcloop.predicting.suggester import Suggester
from arcloop.scoring import metrics
from arcloop.text.phrases import PhrasedText, PhraseIndex
from arcloop.text.words import text_digest
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.tasks import config_for
from arcloop_projects.store import projects, splits, versions
from arcloop_projects.suggesting.tasks import offered_by
from arcloop_trainer.retraining.material import restricted
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from switches import MECHANISMS, caching, without

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import marked
from team import Team

SPLITS = {"chemistry": "chemu-ref/valid", "oncology-es": "cantemist/dev2", "clinical-es": "ct-ebm-sp/dev"}


@dataclass(frozen=True)
class Setup:
    """What the command line chose."""

    corpora: Path
    seeds: range
    starters: Sequence[str]
    per_run: int = 4

    def documents(self, name: str, seed: int | None = None) -> list[Document]:
        """A split, shuffled by the seed if one is given."""
        found = _labelled(self.corpora / name)
        return found if seed is None else random.Random(seed).sample(found, len(found))

    def procedures(self, seed: int) -> list[str]:
        """Unlabelled chemistry that the starter has not been taught on, for a project's open tasks."""
        with gzip.open(self.corpora / "patents/paragraphs.jsonl.gz") as lines:
            texts = [record["text"] for record in map(json.loads, lines) if record["procedure"]]
        return random.Random(seed).sample(texts, len(texts))


@cache
def _labelled(path: Path) -> list[Document]:
    return read_any(path).labelled()


@contextmanager
def project(
    documents: Sequence[Document], model: str, open_texts: Sequence[str] = (), **settings: object
) -> Iterator[Team]:
    """A new project whose config fits the documents."""
    with tempfile.TemporaryDirectory() as home:
        team = Team(Path(home), config_for(documents), model=model, **settings)
        team.add(open_texts)
        yield team


def annotate(team: Team, documents: Sequence[Document], annotator: Annotator, rng: random.Random) -> list[Document]:
    """Have the annotator do a task for each document, and return what they were shown."""
    shown = []
    for task, gold in zip(team.add([document.text for document in documents]), documents, strict=True):
        shown.append(team.open(task))
        submitted, seconds = annotator(shown[-1], gold, rng)
        team.submit(task, submitted, seconds=seconds)
    return shown


def f1(gold: Sequence[Document], predicted: Sequence[Document], count: Callable = metrics.pooled_counts) -> float:
    """Strict micro F1."""
    return metrics.total(count, zip(gold, predicted, strict=True)).f1


def suggested(team: Team, documents: Sequence[Document]) -> list[Document]:
    """What /predict gives for these texts now."""
    return team.ask([document.text for document in documents])


@lru_cache(maxsize=4)
def _model(name: str):
    return load_predictor(find_model(name), "cpu")


def frozen(model: str, team: Team, documents: Sequence[Document]) -> list[Document]:
    """What a model gives by itself."""
    return Suggester(_model(model), offered=offered_by(read_config(team.config))).annotate(documents)


def folder_of(team: Team, number: int) -> Path:
    """Where a version of the project lies."""
    with team.database.read() as db:
        return team.service.settings.models / versions.all_versions(db, team.project.key)[number - 1].folder


def serving_model(team: Team) -> str:
    """The folder of the version that serves a chemistry project, or else the starter."""
    return str(folder_of(team, team.project.serving)) if team.project.serving else "chemistry"


def show(title: str, values: Sequence[float]) -> None:
    """Print the mean, the range and each seed's value."""
    each = " ".join(f"{value:.3f}" for value in values)
    print(f"  {title}: {fmean(values):.3f} ({min(values):.3f} to {max(values):.3f}); each: {each}", flush=True)


def _with_new_labels(documents: list[Document]) -> list[Document]:
    return [with_volumes(with_temperatures(document)) for document in documents]


def _with_a_change_of_mind(documents: list[Document]) -> list[Document]:
    """From the middle on, a temperature must have a number."""
    early, middle = list(map(with_temperatures, documents)), len(documents) // 2
    return early[:middle] + [
        d.with_mentions({m: None for m in d.mentions if m.label == "TEMPERATURE" and "°" not in d.text_of(m)})
        for d in early[middle:]
    ]


def memory(setup: Setup) -> None:
    """An annotator does 120 documents, and no run is made."""
    cases = [(starter, starter, starter, list, careful) for starter in SPLITS] + [
        ("chemistry with mentions left out", "chemistry", "chemistry", list, sloppy),
        ("chemistry with new labels", "chemistry", "chemistry", _with_new_labels, careful),
        ("chemistry with a change of mind", "chemistry", "chemistry", _with_a_change_of_mind, careful),
        ("the same, anchored", "chemistry", "chemistry", _with_a_change_of_mind, anchored),
        ("CT-EBM-SP with no model", "clinical-es", "none", list, careful),
    ]
    for name, starter, model, change, annotator in (case for case in cases if case[1] in setup.starters):
        gains, repeats = [], []
        for seed in setup.seeds:
            documents = change(setup.documents(SPLITS[starter], seed)[:120])
            with project(documents, model) as team:
                shown = annotate(team, documents, annotator, random.Random(seed))
                alone = [d.annotated(()) for d in documents] if model == "none" else frozen(model, team, documents)
            gains.append(f1(documents, shown) - f1(documents, alone))
            repeats += _repeats(documents, shown, alone)
        print(f"{name}: {sum(repeats)} of {len(repeats)} mistakes that came again in the next task were mended")
        show("F1 with memory, less F1 without", gains)


def _repeats(documents: Sequence[Document], shown: Sequence[Document], alone: Sequence[Document]) -> Iterator[bool]:
    """For each mention that the model gets wrong just as it did where the phrase last stood: did memory mend it?"""
    last: dict[tuple[str, ...], set] = {}
    for gold, ours, theirs in zip(documents, shown, alone, strict=True):
        text = PhrasedText(gold.text)
        right, mended, plain = ({(m, m.code) for m in d.mentions} for d in (gold, ours, theirs))
        known = PhraseIndex((phrase, phrase) for phrase in last)
        mistakes: dict[tuple[str, ...], set] = {found.values[0]: set() for found in known.every(text.forms)}
        for item in right ^ plain:
            if phrase := text.phrase_of(item[0]):
                kind = item in right, item[0].label, item[1]
                mistakes.setdefault(phrase, set()).add(kind)
                if kind in last.get(phrase, ()):
                    yield (item in mended) == (item in right)
        last |= mistakes


def _changes(gold: Sequence[Document], before: Sequence[Document], after: Sequence[Document]) -> list[float]:
    """In the F1 of mentions, and in that of arcs."""
    return [
        f1(gold, after, count) - f1(gold, before, count) for count in (metrics.mention_counts, metrics.relation_counts)
    ]


def right_corrections(setup: Setup) -> None:
    """Twenty runs of four right corrections, from each starter. Every run is followed by a test, memory included."""
    ends = range(0, 81, setup.per_run)
    for starter in setup.starters:
        lowest, last, n_served = [], [], 0
        for seed in setup.seeds:
            documents, changes = setup.documents(SPLITS[starter], seed), []
            with project(documents, starter) as team:
                test = documents[80:180]
                before = frozen(starter, team, test)
                for start, end in pairwise(ends):
                    annotate(team, documents[start:end], careful, random.Random(seed))
                    n_served += any(version["promoted"] for version in team.retrain())
                    changes.append(_changes(test, before, suggested(team, test)))
                    print(f"  after {end}: {changes[-1][0]:+.3f}, {changes[-1][1]:+.3f}", flush=True)
            lowest.append([min(own) for own in zip(*changes, strict=True)])
            last.append(changes[-1])
        print(f"Right corrections to {starter}: {n_served} of {len(ends[1:]) * len(setup.seeds)} versions served")
        for place, kind in enumerate(("mentions", "arcs")):
            show(f"{kind}, F1 less the starter's at its lowest", [own[place] for own in lowest])
            show(f"{kind}, at the end", [own[place] for own in last])


def new_label(setup: Setup) -> None:
    """TEMPERATURE joins the chemistry config. It is used, and the old labels are mended, in 12 tasks and 8 more."""
    for n_open in (5, 150):
        found: dict[int, list[tuple[bool, float, float]]] = {12: [], 20: []}
        for seed in setup.seeds:
            plain = setup.documents(SPLITS["chemistry"], seed)
            documents, test = list(map(with_temperatures, plain)), plain[20:]
            with project(plain, "chemistry", setup.procedures(seed)[:n_open]) as team:
                before, old = frozen("chemistry", team, test), read_config(team.config).names
                team.configure(config_for(documents))
                for start, end in ((0, 12), (12, 20)):
                    annotate(team, documents[start:end], careful, random.Random(seed))
                    team.retrain()
                    is_served = "TEMPERATURE" in _model(serving_model(team)).schema.names
                    after = suggested(team, test)
                    counts = metrics.by_label(
                        (g.mentions, p.mentions) for g, p in zip(documents[20:], after, strict=True)
                    )
                    loss = -min(_changes(test, before, [restricted(document, old) for document in after]))
                    found[end].append((is_served, counts["TEMPERATURE"].recall, loss))
        for count, own in found.items():
            promotions, recalls, losses = zip(*own, strict=True)
            print(f"A new label after {count} tasks, {n_open} open: served in {sum(promotions)} of {len(own)} seeds")
            show("its recall", recalls)
            show("F1 lost on the old mentions or arcs, whichever is more", losses)


def scrambled(setup: Setup) -> None:
    """Gold that is picked at random, in 4, 12 or 30 tasks. Chemistry has a new label, so that a version is likely."""
    for starter in setup.starters:
        for annotator in (scrambler, scatterer):
            n_served, n_found = 0, 0
            for seed in setup.seeds:
                documents, count = setup.documents(SPLITS[starter], seed), (4, 12, 30)[seed % 3]
                documents = list(map(with_temperatures, documents)) if starter == "chemistry" else documents
                with project(documents, starter) as team:
                    annotate(team, documents[:count], annotator, random.Random(seed))
                    n_served += any(version["promoted"] for version in team.retrain())
                    n_found += bool(team.status()["scrambled_tasks"])
            counts = f"served in {n_served} of {len(setup.seeds)} seeds, set aside in {n_found}"
            print(f"The {annotator.__name__} on {starter}: {counts}", flush=True)


def term_list(setup: Setup) -> None:
    """`train --from oncology-es` on five terms with their codes."""
    terms = {"linfoma de Burkitt": "9687/3", "leucemia de células peludas": "9940/3", "tumor de Brenner": "9000/0"}
    terms |= {"trombocitemia esencial": "9962/3", "craneofaringioma": "9350/1"}
    gold = [marked(f"[{term}|MORFOLOGIA_NEOPLASIA|a|{code}]") for term, code in terms.items()]
    in_use = [
        marked(f"Se diagnostica de [{term}|MORFOLOGIA_NEOPLASIA|a|{code}] en 2019.") for term, code in terms.items()
    ]
    documents, losses, learnt = setup.documents("cantemist/dev2"), [], []
    before = f1(documents, Suggester(_model("oncology-es")).annotate(documents), metrics.mention_counts)
    for seed in setup.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            plan = make_plan(read_recipe("light").adjusted(seed=seed), gold, start=find_model("oncology-es"))
            train(plan, Path(scratch, "model"), device="cpu")
            model = Suggester(load_model(Path(scratch, "model"), "cpu"))
        losses.append(before - f1(documents, model.annotate(documents), metrics.mention_counts))
        learnt.append(f1([*gold, *in_use], model.annotate([*gold, *in_use]), metrics.code_counts))
    print("A term list:")
    show("F1 of the terms with their codes, alone and in a sentence", learnt)
    show("mention F1 lost on cantemist/dev2", losses)


def _spoilers(scratch: Path) -> list[tuple[str, Annotator, str]]:
    """Ways to make a poor candidate that is not plainly scrambled, each with its annotator and its recipe."""

    def muddled(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
        return (scrambler if rng.random() < 0.35 else careful)(shown, gold, rng)

    for name, rate in (("fast", 0.008), ("faster", 0.016)):
        (scratch / f"{name}.toml").write_text(f"[retraining]\nepochs = 4\nmin_steps = 40\nlearning_rate = {rate}\n")
    return [
        ("a high learning rate", careful, str(scratch / "fast.toml")),
        ("a higher one, anchored", anchored, str(scratch / "faster.toml")),
        ("mentions left out", sloppy, "auto"),
        ("a third of the tasks scrambled", muddled, "auto"),
    ]


def worse(setup: Setup) -> None:
    """Poor candidates and 20 held-out documents, against the starter and against a version that has learnt a habit."""
    for rival, change, n_first in (("the starter", lambda document: document, 0), ("a version", without_volumes, 36)):
        outcomes = []
        with tempfile.TemporaryDirectory() as scratch:
            for seed, (name, annotator, recipe) in product(setup.seeds, _spoilers(Path(scratch))):
                documents, rng = list(map(change, setup.documents(SPLITS["chemistry"], seed))), random.Random(seed)
                end = max(n_first, 20) + 16
                with project(documents, "chemistry") as team:
                    with team.database.write() as db:
                        sides = {text_digest(d.text): place < 20 for place, d in enumerate(documents)}
                        splits.add_sides(db, team.project.key, sides)
                    annotate(team, documents[:n_first], careful, rng)
                    if n_first and not team.retrain()[0]["promoted"]:
                        continue
                    before = f1(documents[end:], frozen(serving_model(team), team, documents[end:]))
                    with team.database.write() as db:
                        projects.update(db, team.project.key, settings={"recipe": recipe})
                    annotate(team, documents[n_first:end], annotator, rng)
                    version = team.retrain()[0]
                    whole = Suggester(load_model(folder_of(team, version["number"]), "cpu")).annotate(documents[end:])
                    served = frozen(serving_model(team), team, documents[end:])
                outcomes.append(
                    [f1(documents[end:], each) - before for each in (whole, served)] + [version["promoted"]]
                )
                print(
                    f"  {name}: {outcomes[-1][0]:+.3f}, as served {outcomes[-1][1]:+.3f}; {version['reason']}",
                    flush=True,
                )
        poor = [promoted for own, _, promoted in outcomes if own <= -0.02]
        print(f"Candidates worse than {rival} by 0.02 or more: {sum(poor)} of {len(poor)} served, for any label")
        show("change in the F1 of what is served", [served for _, served, _ in outcomes])


def better(setup: Setup) -> None:
    """The gate's other side: a team has a habit that the starter lacks. Runs come after 12, 22 and 32 tasks."""
    found: dict[int, list[tuple[bool, float]]] = {12: [], 22: [], 32: []}
    for seed in setup.seeds:
        documents = list(map(without_volumes, setup.documents(SPLITS["chemistry"], seed)))
        with project(documents, "chemistry") as team:
            test = documents[32:]
            before = f1(test, frozen("chemistry", team, test))
            for start, end in pairwise((0, *found)):
                annotate(team, documents[start:end], careful, random.Random(seed))
                team.retrain()
                found[end].append(
                    (bool(team.project.serving), f1(test, frozen(serving_model(team), team, test)) - before)
                )
    for count, own in found.items():
        print(
            f"A team's own habit after {count} tasks: learnt in {sum(served for served, _ in own)} of {len(own)} seeds"
        )
        show("F1 gained", [gain for _, gain in own])


def from_nothing(setup: Setup) -> None:
    """20 corrected CT-EBM-SP documents, with 700 open ones and no model that has seen that corpus."""
    test, found = setup.documents("ct-ebm-sp/dev")[::2], []
    for seed in setup.seeds:
        documents = setup.documents("ct-ebm-sp/train", seed)
        with project([*documents, *test], "none", [document.text for document in documents[20:]]) as team:
            annotate(team, documents[:20], careful, random.Random(seed))
            team.retrain()
            pairs = list(zip(test, suggested(team, test), strict=True))
        mentions, arcs = (metrics.total(count, pairs) for count in (metrics.mention_counts, metrics.relation_counts))
        n_edits = fmean(metrics.count_edits(*pair) for pair in pairs)
        found.append((mentions.f1, arcs.f1, mentions.precision, arcs.precision, n_edits))
    print("From nothing, after 20 tasks:")
    titles = ("mention F1", "arc F1", "share of the mentions that are right", "share of the arcs", "edits per document")
    for title, values in zip(titles, zip(*found, strict=True), strict=True):
        show(title, values)


def unread(setup: Setup) -> None:
    """14 careful tasks of chemistry with TIME, beside the same with 6 more that were submitted unread."""
    gaps = []
    for seed in setup.seeds:
        documents, scores = list(map(with_times, setup.documents("chemu-ref/valid", seed))), []
        for n_unread in (0, 6):
            with project(documents, "chemistry", setup.procedures(seed)) as team:
                annotate(team, documents[14 : 14 + n_unread], lambda shown, *_: (shown, 2.0), random.Random(seed))
                annotate(team, documents[:14], careful, random.Random(seed))
                team.retrain()
                scores.append(f1(documents[20:], suggested(team, documents[20:])))
        gaps.append(scores[0] - scores[1])
    print("3 tasks in 10 submitted unread:")
    show("F1 lost", gaps)


def edits(setup: Setup) -> None:
    """Edits per document on chemistry with TIME, in three rounds of 15 tasks with a run between them."""
    for annotator in (careful, anchored, hasty, scrambler):
        rounds: dict[str, list[list[float]]] = {"the loop": [], "a frozen starter": [], "no suggestions": []}
        promoted = []
        for seed in setup.seeds:
            documents, rng = list(map(with_times, setup.documents("chemu-ref/valid", seed)))[:45], random.Random(seed)
            with project(documents, "chemistry", setup.procedures(seed)) as team:
                shown = []
                for start in (0, 15, 30):
                    promoted += [version["promoted"] for version in (team.retrain() if start else [])]
                    shown += annotate(team, documents[start : start + 15], annotator, rng)
                baselines = frozen("chemistry", team, documents), [d.annotated(()) for d in documents]
            for name, suggestions in zip(rounds, (shown, *baselines), strict=True):
                counts = list(map(metrics.count_edits, documents, suggestions))
                rounds[name].append([fmean(counts[start : start + 15]) for start in (0, 15, 30)])
        print(f"The {annotator.__name__} annotator: {sum(promoted)} of {len(promoted)} versions served")
        for name, by_seed in rounds.items():
            print(f"  {name}: {', '.join(f'{fmean(values):.1f}' for values in zip(*by_seed, strict=True))}", flush=True)


TRIALS = {
    trial.__name__: trial
    for trial in (
        memory,
        right_corrections,
        new_label,
        scrambled,
        worse,
        better,
        unread,
        from_nothing,
        edits,
        term_list,
    )
}


def trial_parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments of every benchmark that runs the loop."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000, help="those below 1000 chose the constants")
    return parser


def seeds_of(given: argparse.Namespace) -> range:
    return range(given.first_seed, given.first_seed + given.seeds)


if __name__ == "__main__":
    parser = trial_parser(__doc__)
    parser.add_argument("trials", nargs="*", default=list(TRIALS), help=", ".join(TRIALS))
    parser.add_argument("--starter", action="append", choices=SPLITS, help="for the trials that take each in turn")
    parser.add_argument("--per-run", type=int, default=4, help="of the 80 corrections in right_corrections")
    parser.add_argument("--without", action="append", default=[], choices=MECHANISMS, help="run again without this")
    parser.add_argument("--cache", type=Path, help="a folder for trained members, which later trials take from there")
    given = parser.parse_intermixed_args()
    torch.set_num_threads(1)
    with caching(given.cache) if given.cache else nullcontext():
        for trial, mechanism in product(given.trials, given.without or [None]):
            print(f"== {trial}" + (f", without {mechanism}" if mechanism else ""), flush=True)
            with without(mechanism) if mechanism else nullcontext():
                TRIALS[trial](Setup(given.corpora, seeds_of(given), given.starter or list(SPLITS), given.per_run))
