"""Replaying a gold corpus through the loop's own selection and training, with the gold as annotator."""

import random
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from arcloop.assessment import Assessment
from arcloop.document import Document
from arcloop.neural.folder import save_model
from arcloop.neural.model import Model
from arcloop.scoring.metrics import count_edits, mention_counts, relation_counts, total
from arcloop.settings import Order
from arcloop.words import count_words
from arcloop_trainer.suggesting.ranking import usefulness
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Recipe

Point = dict[str, Any]
ORDERS: tuple[Order, ...] = ("random", "uncertainty", "disagreement")


@dataclass(frozen=True, kw_only=True)
class Simulation:
    pool: Sequence[Document]
    test: Sequence[Document]
    recipe: Recipe
    n_rounds: int
    n_words: int  # annotated by the last round
    device: str = "auto"

    def run(
        self, orders: Sequence[Order], seed: int, on_round: Callable[[], None] = lambda: None
    ) -> dict[str, list[Point]]:
        """A curve per order. All share the first round, since without a model there is only random order."""
        shuffled = random.Random(seed).sample(list(self.pool), len(self.pool))
        first = self._until(1, [], shuffled)
        while not any(document.mentions for document in first) and len(first) < len(shuffled):
            first = shuffled[: len(first) + 1]
        curves: dict[str, list[Point]] = {}
        with tempfile.TemporaryDirectory(prefix="arcloop-simulation-") as scratch:
            opening = self._train(first, None, Path(scratch, "first"), seed)
            opening_point = self._point(opening, first)
            on_round()
            for order in orders:
                labelled, model, folder, curves[order] = first, opening, Path(scratch, "first"), [opening_point]
                for round_ in range(2, self.n_rounds + 1):
                    chosen = {id(document) for document in labelled}
                    rest = [document for document in shuffled if id(document) not in chosen]
                    found = [Assessment(document=d) for d in rest] if order == "random" else model.assess(rest)
                    values = usefulness(found, (document.text for document in labelled), order, seed=seed)
                    labelled = self._until(
                        round_, labelled, [rest[i] for i in sorted(range(len(rest)), key=lambda i: -values[i])]
                    )
                    start, folder = folder, Path(scratch, f"{order}-{round_}")
                    model = self._train(labelled, start, folder, 100 * seed + round_)
                    if round_ > 2:
                        shutil.rmtree(start)
                    curves[order].append(self._point(model, labelled))
                    on_round()
        return curves

    def _until(self, round_: int, labelled: list[Document], queue: Sequence[Document]) -> list[Document]:
        """Take documents from the queue until this round's share of the words is annotated."""
        taken, n_words = list(labelled), sum(count_words(document.text) for document in labelled)
        for document in queue:
            if n_words >= self.n_words * round_ / self.n_rounds:
                break
            taken.append(document)
            n_words += count_words(document.text)
        return taken

    def _train(self, documents: Sequence[Document], start: Path | None, out: Path, seed: int) -> Model:
        plan, work = make_plan(self.recipe.adjusted(seed=seed), documents, start=start), out.with_name("work")
        model = train_members(plan, work, device=self.device)
        save_model(model, out)
        shutil.rmtree(work)
        return model

    def _point(self, model: Model, labelled: Sequence[Document]) -> Point:
        pairs = list(zip(self.test, model.annotate(self.test), strict=True))
        mentions, relations = total(mention_counts, pairs), total(relation_counts, pairs)
        return {
            "words": sum(count_words(document.text) for document in labelled),
            "documents": len(labelled),
            "f1": (mentions + relations).f1,
            "mention_f1": mentions.f1,
            "relation_f1": relations.f1,
            "edits_per_document": fmean(count_edits(*pair) for pair in pairs),
        }


def mean_curves(runs: Sequence[dict[str, list[Point]]]) -> dict[str, list[Point]]:
    curves: dict[str, list[Point]] = {}
    for order in runs[0]:
        rounds = zip(*(run[order] for run in runs), strict=True)
        curves[order] = [{key: fmean(point[key] for point in points) for key in points[0]} for points in rounds]
        for point in curves[order]:
            point.update(words=round(point["words"]), documents=round(point["documents"]))
    return curves


def words_to_reach(curve: Sequence[Point], f1: float) -> float | None:
    """Where the curve first reaches this F1, read off straight lines between its points."""
    for index, point in enumerate(curve):
        if point["f1"] >= f1:
            before = curve[index - 1] if index else point
            share = (f1 - before["f1"]) / (point["f1"] - before["f1"]) if index else 0
            return float(before["words"] + share * (point["words"] - before["words"]))
    return None


def plot_curves(curves: dict[str, list[Point]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, key, title in zip(
        figure.subplots(1, 2), ("f1", "edits_per_document"), ("Strict F1", "Edits per document"), strict=True
    ):
        for order, curve in curves.items():
            axes.plot([point["words"] for point in curve], [point[key] for point in curve], marker="o", label=order)
        axes.set(xlabel="Words annotated", title=title)
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=110)
