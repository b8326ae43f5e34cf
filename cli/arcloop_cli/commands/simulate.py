"""`arcloop simulate`."""

import json
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import Device, Encoders, Epochs, Out, RecipeName, reads_documents


@reads_documents
def command(
    corpus: Annotated[list[Path], Argument(help="The gold corpus that stands in for the annotator.")],
    test: Annotated[Path, Option(help="The documents that each round is scored on.")],
    out: Out,
    order: Annotated[
        list[str] | None,
        Option("--order", "--strategy", help="random, uncertainty or disagreement; may be repeated. By default all."),
    ] = None,
    rounds: Annotated[int, Option(min=2, help="How often to select and train.")] = 6,
    words: Annotated[
        int | None, Option(min=1, help="Annotated by the last round. By default half of the corpus.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Curves are the mean over this many runs.")] = 1,
    recipe: RecipeName = "quick",
    members: Annotated[
        int | None, Option(min=1, help="By default the recipe's, and at least two for disagreement.")
    ] = None,
    encoder: Encoders = None,
    epochs: Epochs = None,
    device: Device = "auto",
    *,
    reading: ReadOptions,
) -> None:
    """Replay a gold corpus through selection and training; write the curves as JSON, SVG and PNG."""
    from arcloop.errors import ArcloopError
    from arcloop.system.files import new_folder, require_vacant
    from arcloop.text.words import count_words, text_digest
    from arcloop_cli.corpora import labelled_documents
    from arcloop_cli.terminal import note, progress, say, score, table
    from arcloop_trainer.simulation.curves import mean_curves, words_to_reach
    from arcloop_trainer.simulation.picture import write_pictures
    from arcloop_trainer.simulation.replay import ORDERS, Simulation
    from arcloop_trainer.training.recipe import read_recipe

    if unknown := set(order or ()) - set(ORDERS):
        raise ArcloopError(f"There is no order {unknown.pop()!r}. Choose from: {', '.join(ORDERS)}.")
    orders = [name for name in ORDERS if name in (order or ORDERS)]
    require_vacant(out)
    held_out, given = labelled_documents([test], reading), labelled_documents(corpus, reading)
    tested = {text_digest(document.text) for document in held_out}
    pool = [document for document in given if text_digest(document.text) not in tested]
    if len(pool) < len(given):
        note(f"{len(given) - len(pool)} document(s) are in --test too, and are left out of the pool.", "yellow")
    chosen = read_recipe(recipe).adjusted(encoders=encoder or (), n_members=members, epochs=epochs)
    if "disagreement" in orders and not members and len(chosen.encoders) == 1:
        chosen = chosen.adjusted(n_members=2)
    available = sum(count_words(document.text) for document in pool)
    simulation = Simulation(
        pool=pool,
        test=held_out,
        recipe=chosen,
        n_rounds=rounds,
        n_words=min(available, words or available // 2),
        device=device,
    )
    with progress("Simulating") as update:
        done, total = count(1), seeds * (1 + len(orders) * (rounds - 1))
        runs = [simulation.run(orders, seed, lambda: update(next(done), total)) for seed in range(seeds)]
    curves = mean_curves(runs)
    with new_folder(out) as staging:
        (staging / "curves.json").write_text(json.dumps(curves, indent=1) + "\n")
        (staging / "runs.json").write_text(json.dumps(runs, indent=1) + "\n")
        write_pictures(curves, staging)
    goal = curves[orders[0]][-1]
    needed = {name: words_to_reach(curve, goal["f1"]) for name, curve in curves.items()}
    rows = [
        (
            name,
            score(curve[-1]["f1"]),
            f"{curve[-1]['edits_per_document']:.1f}",
            f"{n / goal['words']:.0%}" if (n := needed[name]) else "not reached",
        )
        for name, curve in curves.items()
    ]
    table(
        f"After {goal['words']} words", ("Order", "F1", "Edits per document", f"Words to reach {orders[0]}'s F1"), rows
    )
    say(f"Wrote the curves to {out}.")
