"""`arcloop distil`."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.document import Document
from arcloop.formats.options import ReadOptions
from arcloop_cli.options import AttributesFrom, Device, Epochs, Out, Strict, reads_documents


def _brief_scores(gold: Sequence[Document], found: Sequence[Document]) -> str:
    from arcloop.scoring.metrics import ALL, evaluate

    report = evaluate(zip(gold, found, strict=True))
    overall = {kind: report[kind]["strict"][ALL] for kind in ("mentions", "relations", "attributes", "codes")}
    return ", ".join(f"{kind} {counts['f1']:.3f}" for kind, counts in overall.items() if counts["gold"])


@reads_documents
def command(
    model: Annotated[str, Argument(help="The teacher: a starter or a model folder, of any recipe.")],
    corpus: Annotated[list[Path], Argument(help="Annotated corpora, usually those that the teacher learnt from.")],
    out: Out,
    unlabelled: Annotated[
        list[Path] | None, Option(help="Texts for the teacher to label, the more the better. May be repeated.")
    ] = None,
    valid: Annotated[Path | None, Option(help="For calibration and scores; never trained on.")] = None,
    also: Annotated[
        list[str] | None, Option(help="A further teacher with the same labels, to average with. May be repeated.")
    ] = None,
    attributes_from: AttributesFrom = None,
    recipe: Annotated[str, Option(help="distil, or a TOML file.")] = "distil",
    encoder: Annotated[str | None, Option(help="A folder from `pretrain --encoder light`, to start from.")] = None,
    epochs: Epochs = None,
    seed: Annotated[int | None, Option(min=0, help="Replaces the recipe's.")] = None,
    compact: Annotated[bool, Option("--compact", help="Store weights in 8 bits, at a quarter of the size.")] = False,
    device: Device = "auto",
    strict: Strict = False,
    *,
    reading: ReadOptions,
) -> None:
    """Turn any model into one light member that a CPU serves quickly. If it is stopped, the same command resumes it."""
    from arcloop.errors import ModelError
    from arcloop.models.catalogue import find_model
    from arcloop.neural.devices import choose_device
    from arcloop.system.files import require_vacant
    from arcloop_cli.corpora import labelled_documents, plain_texts
    from arcloop_cli.scores import show_validation, without_copies
    from arcloop_cli.terminal import note, resumable_progress, say
    from arcloop_trainer.training.attribute_examples import with_attribute_examples
    from arcloop_trainer.training.distil import require_light, train_student
    from arcloop_trainer.training.fit import Step
    from arcloop_trainer.training.imitation import imitable
    from arcloop_trainer.training.recipe import read_recipe
    from arcloop_trainer.training.teaching import Teacher, completed_gold, teacher_labels, texts_to_label

    require_vacant(out)
    choose_device(device, light=True)  # a wrong one is better told now than after the reading
    chosen = read_recipe(recipe).adjusted(encoders=[encoder] if encoder else (), epochs=epochs, seed=seed)
    require_light(chosen)
    teacher = Teacher([find_model(name) for name in (model, *(also or ()))], device)
    gold, held_out, examples = (
        labelled_documents(paths, reading, strict=strict)
        for paths in (corpus, [valid] if valid else [], attributes_from or [])
    )
    labels = {mention.label for document in gold for mention in document.mentions}
    if labels.isdisjoint(teacher.schema.mention_labels):
        raise ModelError(
            f"The gold has none of the teacher's labels ({', '.join(teacher.schema.mention_labels)}). "
            "Give the corpus that the teacher learnt from."
        )
    if chosen.distilling.temperature:  # told now, as labelling may take long
        imitable(teacher.model.members, teacher.schema.extended(with_attribute_examples(gold, examples)))
    held_out = without_copies(held_out, gold)
    texts = plain_texts(unlabelled or (), reading, strict=strict)
    if not (texts := texts_to_label(texts, gold, held_out, chosen.distilling.gold_copies)):
        raise ModelError("The teacher has nothing to label. Give --unlabelled texts that are not in the gold.")
    work = out.resolve().with_name(f"{out.resolve().name}.distilling")
    if work.exists():
        note("Resuming. What was labelled and trained before is used again.")
    if held_out:
        found = teacher_labels(teacher, [document.text for document in held_out], work)
        note(f"The teacher's strict F1 on --valid: {_brief_scores(held_out, found)}.")
    with resumable_progress("Labelling") as update:
        gold = with_attribute_examples(completed_gold(teacher, gold, work), examples)
        taught = teacher_labels(teacher, texts, work, update)
    note(f"The teacher found {sum(len(d.mentions) for d in taught):,} mentions in {len(taught):,} texts.")
    with resumable_progress("Training") as update:

        def report(step: Step) -> None:
            update(step.fraction, 1, f"epoch {step.epoch}/{step.n_epochs}")

        train_student(teacher, chosen, gold, taught, out, work=work, valid=held_out, compact=compact, report=report)
    shutil.rmtree(work)
    if valid:
        note("The student's scores on --valid:")
        show_validation(out, held_out, valid, device)
    say(f"Saved the model to {out}.")
