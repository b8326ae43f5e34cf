"""`arcloop train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import AttributesFrom, Device, Encoders, Epochs, Out, RecipeName, Strict, reads_documents

if TYPE_CHECKING:
    from arcloop_trainer.training.plan import Plan

_MAX_REHEARSED = 1000  # texts


def _with_rehearsal(plan: "Plan", texts: list[str], device: str) -> "Plan":
    import random
    from dataclasses import replace

    from arcloop.errors import ArcloopError
    from arcloop.neural.folder import load_model
    from arcloop_trainer.training.rehearsal import rehearsal_for

    own = {document.text for document in (*plan.train, *plan.valid)}
    texts = [text for text in texts if text.strip() and text not in own]
    if not texts or not plan.start:
        raise ArcloopError("--unlabelled holds no text that is not in the training or validation data already.")
    sample = random.Random(plan.recipe.seed).sample(texts, min(len(texts), _MAX_REHEARSED))
    return replace(plan, rehearsal=rehearsal_for(load_model(plan.start, device), plan, sample))


def _completed(plan: "Plan", unused: frozenset[str], device: str) -> "Plan":
    from dataclasses import replace

    from arcloop.neural.folder import load_model
    from arcloop_trainer.training.rehearsal import completed

    return replace(plan, train=completed(load_model(plan.start, device), plan.train, unused)) if plan.start else plan


@reads_documents
def command(
    corpus: Annotated[list[Path], Argument(help="Annotated corpora, in any format that `convert` reads.")],
    out: Out,
    valid: Annotated[Path | None, Option(help="For early stopping and calibration; never trained on.")] = None,
    attributes_from: AttributesFrom = None,
    recipe: RecipeName = "light",
    encoder: Encoders = None,
    epochs: Epochs = None,
    members: Annotated[int | None, Option(min=1, help="Replaces the recipe's number of members.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Replaces the recipe's.")] = None,
    vectors: Annotated[str | None, Option(help="For rivera2020: a word2vec or fastText text file.")] = None,
    start: Annotated[str | None, Option("--from", help="A starter or a model folder to continue from.")] = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(help="With --from: texts like the model's own, which it rehearses so as not to forget."),
    ] = None,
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
    from arcloop.errors import ArcloopError
    from arcloop.models.catalogue import find_model
    from arcloop.models.manifest import MANIFEST, check_model, read_manifest
    from arcloop.system.files import require_vacant
    from arcloop_cli.corpora import labelled_documents, plain_texts
    from arcloop_cli.scores import show_validation, without_copies
    from arcloop_cli.terminal import note, resumable_progress, say
    from arcloop_trainer.training.attribute_examples import with_attribute_examples
    from arcloop_trainer.training.plan import make_plan
    from arcloop_trainer.training.recipe import read_recipe

    if unlabelled and not start:
        raise ArcloopError(
            "--unlabelled is rehearsed by the model that --from names. Give both, or see `arcloop pretrain --help`."
        )
    if start:
        check_model(find_model(start))
    chosen = read_recipe(recipe).adjusted(
        encoders=encoder or (), n_members=members, epochs=epochs, seed=seed, vectors=vectors
    )
    documents, held_out = (
        labelled_documents(corpus, reading, strict=strict),
        labelled_documents([valid] if valid else [], reading, strict=strict),
    )
    held_out = without_copies(held_out, documents)
    documents = with_attribute_examples(documents, labelled_documents(attributes_from or [], reading, strict=strict))
    plan = make_plan(chosen, documents, held_out, start=find_model(start) if start else None, stop_early=early_stopping)
    if unused := plan.unused_labels():
        plan = plan.sparing(unused)
    if unlabelled:
        plan = _with_rehearsal(plan, plain_texts(unlabelled, reading, strict=strict), device)
    elif unused and not plan.teaches_terms_only():
        note(f"The corpus never uses {', '.join(sorted(unused))}, so {start} marks those in it, and keeps them.")
        plan = _completed(plan, unused, device)
    if (out / MANIFEST).is_file() and read_manifest(out).about.get("plan") == plan.fingerprint():
        say(f"{out} is already trained, with this data and these settings.")
        return
    require_vacant(out)
    if plan.teaches_terms_only():
        note(
            "These texts are too few or too short to train on as usual, so only their codes and their own words are "
            "learnt. To teach more, give whole documents, or --unlabelled texts."
        )
    elif plan.may_forget():
        note(
            f"Warning: {start} learnt from {plan.n_documents()} documents, and may forget much of that on these "
            f"{len(plan.train)}. Give --unlabelled with some hundreds of texts of the same kind to prevent it.",
            "yellow",
        )

    from arcloop_trainer.training.fit import Step
    from arcloop_trainer.training.members import train, work_folder

    if work_folder(plan, out).exists():
        note("Resuming from the last checkpoint.")
    with resumable_progress("Training") as update:

        def report(member: int, step: Step) -> None:
            best = "" if step.score is None else f", best F1 {step.score:.3f}"
            update(
                member + step.fraction,
                len(plan.specs),
                f"member {member + 1}/{len(plan.specs)}, epoch {step.epoch}/{step.n_epochs}{best}",
            )

        train(plan, out, device=device, compact=compact, report=report)
    if valid:
        show_validation(out, held_out, valid, device)
    say(f"Saved the model to {out}.")
