"""`arcloop pretrain`."""

import hashlib
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import Device, Out, Strict, reads_documents


@reads_documents
def command(
    paths: Annotated[list[Path], Argument(help="Anything that `convert` reads, or Dublin Core .xml.")],
    out: Out,
    encoder: Annotated[
        str | None, Option(help="A Hugging Face id or folder to continue, or `light`. Else a new BERT.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Passes over the texts.")] = 3,
    layers: Annotated[int, Option(min=1, help="Of a new BERT.")] = 12,
    width: Annotated[int | None, Option(min=64, help="Of a new BERT (768), or of a light encoder (256).")] = None,
    vocabulary_size: Annotated[int, Option(min=100, help="The most subwords, for a new BERT.")] = 32_000,
    rows: Annotated[int, Option(min=2, help="Of a light encoder's table of hashed features.")] = 32768,
    batch_size: Annotated[int, Option(min=1, help="Stretches of 128 subwords.")] = 32,
    learning_rate: Annotated[float, Option(min=1e-9, help="AdamW's highest rate.")] = 1e-4,
    language: Annotated[
        str | None, Option(help="Leave out XML fields marked as another language than this, such as es.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same encoder.")] = 0,
    device: Device = "auto",
    strict: Strict = False,
    *,
    reading: ReadOptions,
) -> None:
    """Make a domain encoder from unlabelled text, for use as --encoder. Resumes if stopped."""
    from arcloop.models.config import LIGHT, NetworkConfig
    from arcloop.system.files import require_vacant
    from arcloop_cli.corpora import plain_texts
    from arcloop_cli.terminal import resumable_progress, say
    from arcloop_trainer.training.fit import Step
    from arcloop_trainer.training.recipe import Schedule

    require_vacant(out)
    texts = plain_texts(paths, reading, language=language, strict=strict)
    choices = repr((texts, encoder, epochs, layers, width, vocabulary_size, rows, batch_size, learning_rate, seed))
    work = out.resolve().with_name(f"{out.resolve().name}.training")
    checkpoint = work / f"{hashlib.sha256(choices.encode()).hexdigest()[:16]}.safetensors"
    with resumable_progress("Pretraining") as update:

        def report(step: Step) -> None:
            update(step.fraction, 1, f"epoch {step.epoch}/{step.n_epochs}")

        if encoder == LIGHT:
            from arcloop_trainer.training.pretrain_light import pretrain_light

            pretrain_light(
                texts,
                out,
                NetworkConfig(n_rows=rows, hidden_width=(width or 256) // 2, feature_scale=0.3),
                epochs=epochs,
                seed=seed,
                device=device,
                checkpoint=checkpoint,
                report=report,
            )
        else:
            from arcloop_trainer.training.pretrain_transformer import Shape, pretrain

            start = encoder or Shape(n_layers=layers, width=width or 768, vocabulary_size=vocabulary_size)
            schedule = Schedule(
                epochs=epochs, batch_size=batch_size, encoder_learning_rate=learning_rate, weight_decay=0.01
            )
            pretrain(texts, out, start, schedule, seed=seed, device=device, checkpoint=checkpoint, report=report)
    checkpoint.unlink(missing_ok=True)
    if not any(work.iterdir()):
        shutil.rmtree(work)
    say(f"Saved the encoder to {out}. Use it with --encoder {out}.")
