from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import Device, Encoders, Epochs, Out, RecipeName, Strict, reads_documents


@reads_documents
def command(
    corpus: Annotated[list[Path], Argument(help="Annotated corpora, in any format that `convert` reads.")],
    out: Out,
    valid: Annotated[Path | None, Option(help="For early stopping and calibration; never trained on.")] = None,
    recipe: RecipeName = "light",
    encoder: Encoders = None,
    epochs: Epochs = None,
    members: Annotated[int | None, Option(min=1, help="Replaces the recipe's number of members.")] = None,
    seed: Annotated[int | None, Option(min=0)] = None,
    vectors: Annotated[str | None, Option(help="For rivera2020: a word2vec or fastText text file.")] = None,
    start: Annotated[str | None, Option("--from", help="A starter or a model folder to continue from.")] = None,
    early_stopping: Annotated[
        bool, Option(help="Keep the weights that score best on --valid, rather than the last.")
    ] = True,
    compact: Annotated[bool, Option("--compact", help="Store weights in 8 bits, at a quarter of the size.")] = False,
    device: Device = "auto",
    strict: Strict = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a model. If it is stopped, the same command resumes it."""
    from arcloop.files import require_vacant
    from arcloop.models.catalogue import find_model
    from arcloop.models.manifest import MANIFEST, read_manifest
    from arcloop.words import text_digest
    from arcloop_cli.corpora import labelled_documents
    from arcloop_cli.terminal import note, progress, say
    from arcloop_trainer.training.plan import make_plan
    from arcloop_trainer.training.recipe import read_recipe

    chosen = read_recipe(recipe).adjusted(
        encoders=encoder or (), n_members=members, epochs=epochs, seed=seed, vectors=vectors
    )
    documents, held_out = (
        labelled_documents(corpus, reading, strict=strict),
        labelled_documents([valid] if valid else [], reading, strict=strict),
    )
    if n_shared := len({text_digest(d.text) for d in held_out} & {text_digest(d.text) for d in documents}):
        note(f"{n_shared} validation text(s) are in the training data too, so the scores will flatter.", "yellow")
    plan = make_plan(chosen, documents, held_out, start=find_model(start) if start else None, stop_early=early_stopping)
    if (out / MANIFEST).is_file() and read_manifest(out).about.get("plan") == plan.fingerprint():
        say(f"{out} is already trained, with this data and these settings.")
        return
    require_vacant(out)

    from arcloop.neural.folder import load_model
    from arcloop_cli.commands.evaluate import show_scores
    from arcloop_trainer.training.fit import Step
    from arcloop_trainer.training.members import train, work_folder

    if work_folder(plan, out).exists():
        note("Resuming from the last checkpoint.")
    with progress("Training") as update:

        def report(member: int, step: Step) -> None:
            best = "" if step.score is None else f", best F1 {step.score:.3f}"
            update(
                member + step.fraction,
                len(plan.specs),
                f"member {member + 1}/{len(plan.specs)}, epoch {step.epoch}/{step.n_epochs}{best}",
            )

        train(plan, out, device=device, compact=compact, report=report)
    if held_out:
        show_scores(list(zip(held_out, load_model(out, device).annotate(held_out), strict=True)))
    say(f"Saved the model to {out}.")
