"""Simulated annotators on the real loop, gate included: loop.py CORPORA [TRIAL...] [--seeds N].

The backend's own code takes the requests and does the jobs, in this process. Corrections come from a split that the
starter has not seen, and no score is taken on a document that was corrected or rehearsed.
"""

import argparse
import gzip
import json
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean

import torch

from annotators import Annotator, anchored, careful, hasty, scrambler, with_times
from arcloop.document import Document, Span
from arcloop.models.catalogue import find_model
from arcloop.neural.folder import load_model
from arcloop.predicting.suggester import Suggester
from arcloop.scoring import metrics
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.files.export_file import read_any
from arcloop_labelstudio.tasks import config_for
from arcloop_projects.memory.phrases import PhrasedText
from arcloop_projects.store import versions
from arcloop_projects.suggesting.tasks import offered_by
from arcloop_trainer.retraining.material import restricted
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import marked
from team import Team


@dataclass(frozen=True)
class Setup:
    """What the command line chose."""

    corpora: Path
    seeds: range
    chemistry: str
    oncology: str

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


@cache
def _model(name: str):
    return load_model(find_model(name), "cpu")


def frozen(model: str, team: Team, documents: Sequence[Document]) -> list[Document]:
    """What a model gives by itself."""
    return Suggester(_model(model), offered=offered_by(read_config(team.config))).annotate(documents)


def folder_of(team: Team, number: int) -> Path:
    """Where a version of the project lies."""
    with team.database.read() as db:
        return team.service.settings.models / versions.all_versions(db, team.project.key)[number - 1].folder


def show(title: str, values: Sequence[float]) -> None:
    """Print the mean and the range over the seeds."""
    print(f"  {title}: {fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})", flush=True)


def memory(setup: Setup) -> None:
    """A careful annotator does a whole split, and no run is made."""
    for model, split in (
        (setup.chemistry, "chemu-ref/valid"),
        (setup.oncology, "cantemist/dev2"),
        ("none", "ct-ebm-sp/dev"),
    ):
        gains, repeats = [], []
        for seed in setup.seeds:
            documents = setup.documents(split, seed)[:120]
            with project(documents, model) as team:
                shown = annotate(team, documents, careful, random.Random(seed))
                alone = [d.annotated(()) for d in documents] if model == "none" else frozen(model, team, documents)
            gains.append(f1(documents, shown) - f1(documents, alone))
            repeats += _repeats(documents, shown, alone)
        print(f"{split}: {sum(repeats)} of {len(repeats)} mistakes that came again in the next task were mended")
        show("F1 with memory, less F1 without", gains)


def _repeats(documents: Sequence[Document], shown: Sequence[Document], alone: Sequence[Document]) -> Iterator[bool]:
    """For each mention that the model gets wrong just as it did where the phrase last stood: did memory mend it?"""
    last: dict[tuple[str, ...], set] = {}
    for gold, ours, theirs in zip(documents, shown, alone, strict=True):
        text = PhrasedText(gold.text)
        right, mended, plain = ({(m, m.code) for m in d.mentions} for d in (gold, ours, theirs))
        mistakes: dict[tuple[str, ...], set] = {phrase: set() for phrase in last if any(text.spans_of(phrase))}
        for item in right ^ plain:
            if phrase := text.phrase_of(item[0]):
                kind = item in right, item[0].label, item[1]
                mistakes.setdefault(phrase, set()).add(kind)
                if kind in last.get(phrase, ()):
                    yield (item in mended) == (item in right)
        last |= mistakes


def new_label(setup: Setup) -> None:
    """TIME joins the chemistry config and is used in 12 tasks, with no base corpus."""
    recalls, losses, n_served = [], [], 0
    for seed in setup.seeds:
        plain = setup.documents("chemu-ref/valid", seed)
        documents = list(map(with_times, plain))
        with project(documents, setup.chemistry, setup.procedures(seed)) as team:
            annotate(team, documents[:12], careful, random.Random(seed))
            n_served += team.retrain()[-1]["promoted"]
            found, before = suggested(team, documents[12:]), frozen(setup.chemistry, team, plain[12:])
            old = read_config(team.config).names - {"TIME"}
        recalls.append(
            metrics.by_label((g.mentions, p.mentions) for g, p in zip(documents[12:], found, strict=True))[
                "TIME"
            ].recall
        )
        losses.append(f1(plain[12:], before) - f1(plain[12:], [restricted(d, old) for d in found]))
    print(f"A new label: served in {n_served} of {len(setup.seeds)} seeds")
    show("its recall", recalls)
    show("F1 lost on the old labels", losses)


def term_list(setup: Setup) -> None:
    """`train --from oncology-es` on five terms with their codes."""
    terms = {"linfoma de Burkitt": "9687/3", "leucemia de células peludas": "9940/3", "tumor de Brenner": "9000/0"}
    terms |= {"trombocitemia esencial": "9962/3", "craneofaringioma": "9350/1"}
    gold = [marked(f"[{term}|MORFOLOGIA_NEOPLASIA|a|{code}]") for term, code in terms.items()]
    in_use = [
        marked(f"Se diagnostica de [{term}|MORFOLOGIA_NEOPLASIA|a|{code}] en 2019.") for term, code in terms.items()
    ]
    documents, losses, learnt = setup.documents("cantemist/dev2"), [], []
    before = f1(documents, _model(setup.oncology).annotate(documents), metrics.mention_counts)
    for seed in setup.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            plan = make_plan(read_recipe("light").adjusted(seed=seed), gold, start=find_model(setup.oncology))
            train(plan, Path(scratch, "model"), device="cpu")
            model = load_model(Path(scratch, "model"), "cpu")
        losses.append(before - f1(documents, model.annotate(documents), metrics.mention_counts))
        learnt.append(f1([*gold, *in_use], model.annotate([*gold, *in_use]), metrics.code_counts))
    print("A term list:")
    show("F1 of the terms with their codes, alone and in a sentence", learnt)
    show("mention F1 lost on cantemist/dev2", losses)


def _spoilers(scratch: Path) -> list[tuple[str, Annotator, dict[str, object]]]:
    """Ways to make a poor candidate that is not plainly scrambled."""

    def sloppy(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
        return careful(shown, gold.with_mentions({m: None for m in gold.mentions if rng.random() < 0.15}), rng)

    def muddled(shown: Document, gold: Document, rng: random.Random) -> tuple[Document, float]:
        return (scrambler if rng.random() < 0.35 else careful)(shown, gold, rng)

    for name, rate in (("fast", 0.015), ("faster", 0.03)):
        (scratch / f"{name}.toml").write_text(f"[retraining]\nepochs = 4\nmin_steps = 40\nlearning_rate = {rate}\n")
    return [
        ("a high learning rate", careful, {"recipe": scratch / "fast.toml"}),
        ("a higher one, anchored", anchored, {"recipe": scratch / "faster.toml"}),
        ("15% of the mentions left out", sloppy, {}),
        ("a third of the tasks scrambled", muddled, {}),
    ]


def worse(setup: Setup) -> None:
    """Poor candidates, from 12 or 30 corrections, against their true change on the rest of chemu-ref/valid."""
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in setup.seeds:
            documents, count = setup.documents("chemu-ref/valid", seed), (12, 30)[seed % 2]
            for name, annotator, settings in _spoilers(Path(scratch)):
                with project(documents, setup.chemistry, setup.procedures(seed), **settings) as team:
                    annotate(team, documents[:count], annotator, random.Random(seed))
                    version, rest = team.retrain()[0], documents[count:]
                    after = frozen(str(folder_of(team, 1)), team, rest)
                    change = f1(rest, after) - f1(rest, frozen(setup.chemistry, team, rest))
                outcomes.append((change, version["promoted"]))
                print(
                    f"  {name}, {count} tasks: {change:+.3f}, served: {version['promoted']}; {version['reason']}",
                    flush=True,
                )
    for title, chosen in (("0.02 or more", lambda change: change <= -0.02), ("less", lambda change: change > -0.02)):
        served = [promoted for change, promoted in outcomes if chosen(change)]
        print(f"Candidates worse by {title}: {sum(served)} of {len(served)} served")


def without_volumes(document: Document) -> Document:
    """A team's own habit, unlike the starter's: a mention ends before a volume in brackets."""
    volumes = {m: re.search(r" \([^()]*m[lL]\)$", document.text_of(m)) for m in document.mentions}
    return document.with_mentions(
        {
            m: replace(m, fragments=(Span(m.start, m.start + volume.start()),))
            for m, volume in volumes.items()
            if volume and len(m.fragments) == 1
        }
    )


def better(setup: Setup) -> None:
    """The gate's other side: 12 or 30 careful corrections by a team whose habit the starter lacks."""
    changes, n_served = [], 0
    for seed in setup.seeds:
        documents, count = list(map(without_volumes, setup.documents("chemu-ref/valid", seed))), (12, 30)[seed % 2]
        with project(documents, setup.chemistry, setup.procedures(seed)) as team:
            annotate(team, documents[:count], careful, random.Random(seed))
            n_served, rest = n_served + team.retrain()[0]["promoted"], documents[count:]
            before, after = (frozen(model, team, rest) for model in (setup.chemistry, str(folder_of(team, 1))))
        changes.append(f1(rest, after) - f1(rest, before))
    print(f"A team's own habit: served in {n_served} of {len(setup.seeds)} seeds")
    show("F1 gained", changes)


def from_nothing(setup: Setup) -> None:
    """20 corrected CT-EBM-SP documents and 700 open ones, with no model that has seen that corpus."""
    test = setup.documents("ct-ebm-sp/dev")
    mentions, precisions, arcs, n_good, n_good_shown = [], [], [], 0, 0
    for seed in setup.seeds:
        documents = setup.documents("ct-ebm-sp/train", seed)
        with project([*documents, *test], "none", [document.text for document in documents[20:]]) as team:
            annotate(team, documents[:20], careful, random.Random(seed))
            model = load_model(folder_of(team, team.retrain()[-1]["number"]), "cpu")
            found = suggested(team, test)
        no_floors = model.decoding.calibration.model_copy(update={"floors": {}})
        model.decoding = model.decoding.model_copy(update={"calibration": no_floors})
        unhidden = metrics.by_label((g.relations, p.relations) for g, p in zip(test, model.annotate(test), strict=True))
        good = {label for label, counts in unhidden.items() if counts.precision >= 0.5 and counts.predicted >= 10}
        n_good += len(good)
        n_good_shown += len(good & {arc.label for document in found for arc in document.relations})
        shown = metrics.total(metrics.relation_counts, zip(test, found, strict=True))
        mentions.append(f1(test, found, metrics.mention_counts))
        precisions.append(shown.precision)
        arcs.append(shown.predicted / len(test))
        print(f"  seed {seed}: mentions {mentions[-1]:.3f}, {shown.correct} of {shown.predicted} arcs", flush=True)
    print(f"From nothing: {n_good_shown} of the {n_good} arc labels that were right half of the time are shown")
    show("mention F1", mentions)
    show("share of the shown arcs that are right", precisions)
    show("arcs shown per document", arcs)


def unread(setup: Setup) -> None:
    """14 careful tasks of chemistry with TIME, beside the same with 6 more that were submitted unread."""
    gaps = []
    for seed in setup.seeds:
        documents, scores = list(map(with_times, setup.documents("chemu-ref/valid", seed))), []
        for n_unread in (0, 6):
            with project(documents, setup.chemistry, setup.procedures(seed)) as team:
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
            with project(documents, setup.chemistry, setup.procedures(seed)) as team:
                shown = []
                for start in (0, 15, 30):
                    promoted += [version["promoted"] for version in (team.retrain() if start else [])]
                    shown += annotate(team, documents[start : start + 15], annotator, rng)
                baselines = frozen(setup.chemistry, team, documents), [d.annotated(()) for d in documents]
            for name, suggestions in zip(rounds, (shown, *baselines), strict=True):
                counts = list(map(metrics.count_edits, documents, suggestions))
                rounds[name].append([fmean(counts[start : start + 15]) for start in (0, 15, 30)])
        print(f"The {annotator.__name__} annotator: {sum(promoted)} of {len(promoted)} versions served")
        for name, by_seed in rounds.items():
            print(f"  {name}: {', '.join(f'{fmean(values):.1f}' for values in zip(*by_seed, strict=True))}", flush=True)


TRIALS = {trial.__name__: trial for trial in (memory, new_label, term_list, worse, better, unread, from_nothing, edits)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("trials", nargs="*", default=list(TRIALS), help=", ".join(TRIALS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--chemistry", default="chemistry", help="a model in place of that starter")
    parser.add_argument("--oncology", default="oncology-es", help="a model in place of that starter")
    given = parser.parse_intermixed_args()
    torch.set_num_threads(1)
    for trial in given.trials:
        TRIALS[trial](Setup(given.corpora, range(given.seeds), given.chemistry, given.oncology))
