"""Replaying a gold corpus through the loop's own selection and training, with the gold as annotator."""

import random
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from arcloop.document import Document
from arcloop.neural.folder import save_model
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import count_edits, mention_counts, relation_counts, total
from arcloop.settings import Order
from arcloop.text.words import count_words
from arcloop_projects.suggesting.ranking import usefulness
from arcloop_trainer.simulation.curves import Curves, Point
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Recipe

ORDERS: tuple[Order, ...] = ("random", "uncertainty", "disagreement")


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """Each round annotates an equal share of `n_words` from the pool, trains, and is scored on `test`."""

    pool: Sequence[Document]
    test: Sequence[Document]
    recipe: Recipe
    n_rounds: int
    n_words: int  # annotated by the last round
    device: str = "auto"

    def run(self, orders: Sequence[Order], seed: int, on_round: Callable[[], None] = lambda: None) -> Curves:
        """A curve per order. All share the first round, since without a model there is only random order."""
        shuffled = random.Random(seed).sample(list(self.pool), len(self.pool))
        first = self._until(1, [], shuffled)
        while not any(document.mentions for document in first) and len(first) < len(shuffled):
            first = shuffled[: len(first) + 1]
        curves: Curves = {}
        with tempfile.TemporaryDirectory(prefix="arcloop-simulation-") as scratch:
            opening = self._train(first, None, Path(scratch, "first"), seed)
            opening_point = self._point(opening, first)
            on_round()
            for order in orders:
                labelled, suggester, folder = first, opening, Path(scratch, "first")
                curves[order] = [opening_point]
                for round_ in range(2, self.n_rounds + 1):
                    labelled = self._until(round_, labelled, _queue(shuffled, labelled, suggester, order, seed))
                    start, folder = folder, Path(scratch, f"{order}-{round_}")
                    suggester = self._train(labelled, start, folder, 100 * seed + round_)
                    if round_ > 2:  # the first round's model serves the next order too
                        shutil.rmtree(start)
                    curves[order].append(self._point(suggester, labelled))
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

    def _train(self, documents: Sequence[Document], start: Path | None, out: Path, seed: int) -> Suggester:
        """Its memory stays empty: the model has just learnt every correction."""
        plan, work = make_plan(self.recipe.adjusted(seed=seed), documents, start=start), out.with_name("work")
        model = train_members(plan, work, device=self.device)
        save_model(model, out)
        shutil.rmtree(work)
        return Suggester(model)

    def _point(self, suggester: Suggester, labelled: Sequence[Document]) -> Point:
        pairs = list(zip(self.test, suggester.annotate(self.test), strict=True))
        mentions, relations = total(mention_counts, pairs), total(relation_counts, pairs)
        return {
            "words": sum(count_words(document.text) for document in labelled),
            "documents": len(labelled),
            "f1": (mentions + relations).f1,
            "mention_f1": mentions.f1,
            "relation_f1": relations.f1,
            "edits_per_document": fmean(count_edits(*pair) for pair in pairs),
        }


def _queue(
    pool: Sequence[Document], labelled: Sequence[Document], suggester: Suggester, order: Order, seed: int
) -> list[Document]:
    """The documents that are not labelled yet, the most useful first."""
    chosen = {id(document) for document in labelled}
    rest = [document for document in pool if id(document) not in chosen]
    found = (Suggester() if order == "random" else suggester).suggest(rest)  # random order needs no model
    values = usefulness(found, (document.text for document in labelled), order, seed=seed)
    return [rest[index] for index in sorted(range(len(rest)), key=lambda index: -values[index])]
