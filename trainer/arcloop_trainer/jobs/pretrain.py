"""A job of a project's first run: read its own texts, annotated or not, to give the members a start."""

from arcloop.text.words import count_words
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.prepare import ENCODER, add_members, read_work
from arcloop_trainer.training.fit import Step
from arcloop_trainer.training.pretrain_light import pretrain_light

WORDS_READ, MAX_EPOCHS = 900_000, 10  # the first takes about two minutes on one core


def work(context: JobContext) -> None:
    """Leave a pretrained light encoder in the work folder, and add the members' jobs. It resumes if interrupted."""

    def report(step: Step) -> None:
        context.progress = step.fraction

    plan, material = read_work(context)
    texts = material.texts()
    if not (context.work / ENCODER).exists():
        pretrain_light(
            texts,
            context.work / ENCODER,
            plan.specs[0].network,
            epochs=max(1, min(MAX_EPOCHS, round(WORDS_READ / sum(map(count_words, texts))))),
            seed=plan.recipe.seed,
            device=context.settings.device,
            checkpoint=context.work / "checkpoint-encoder.safetensors",
            report=report,
        )
    with context.finishing() as db:
        add_members(db, context, plan)
