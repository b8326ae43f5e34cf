"""`arcloop predict`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions, Report, WriteOptions
from arcloop.masking.options import MaskOptions
from arcloop.packs.known import all_palettes
from arcloop_cli.options import Device, Home, OutCorpus, Strict, TerminologyFile, masks_documents, reads_documents

_STARTERS = ", ".join(sorted(palette.name for palette in all_palettes()))


@masks_documents
@reads_documents
def command(
    path: Annotated[Path, Argument(help="A file, folder or zip: texts, patents, tables, or PDF and Word files.")],
    model: Annotated[str, Option(help=f"A starter ({_STARTERS}), its twin (NAME-trf) or a model folder.")],
    out: OutCorpus,
    terminology: TerminologyFile = None,
    gold_mentions: Annotated[
        bool, Option("--gold-mentions", help="Keep the input's own mentions, and predict only arcs.")
    ] = False,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Share the work among N processes, each on one core.")
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Annotate the Ith of N parts, from 1/N. Give each its own --out.")
    ] = None,
    device: Device = "auto",
    strict: Strict = False,
    home: Home = None,
    *,
    reading: ReadOptions,
    masking: MaskOptions | None,
) -> None:
    """Annotate texts, and write BRAT, a table or a web page. If it is stopped, the same command goes on."""
    from arcloop.codes.codebook import Codebook
    from arcloop.codes.reader import read_terminology
    from arcloop.formats.output import new_output, require_free
    from arcloop.models.catalogue import find_model
    from arcloop.predicting.bulk import Shard
    from arcloop.predicting.exported import stages_of
    from arcloop_cli.annotating import Method, annotating
    from arcloop_cli.corpora import documents_at, writing_progress
    from arcloop_cli.masking import Outgoing
    from arcloop_cli.terminal import say, warn
    from arcloop_labelstudio.files.export_file import all_formats

    if terminology and gold_mentions:
        raise ArcloopError("--gold-mentions predicts only arcs, so --terminology would do nothing. Give only one.")
    part = Shard() if shard is None else Shard.parse(shard)
    formats, report = all_formats(gold=False), Report()
    require_free(out, formats)
    terms = read_terminology(terminology, reading.encoding) if terminology else None
    report.problems += terms.problems if terms is not None else []
    reading = replace(reading, texts_only=not gold_mentions)
    outgoing = Outgoing(masking, home, report)
    method = Method(find_model(model), device, terminology, reading.encoding, gold_mentions)
    terms = stages_of(method.model, terminology=terms).terminology
    documents = part.of(documents_at(path, report, reading, title="Annotating"))
    with (
        annotating(documents, method, out, workers) as (schema, annotated),
        new_output(out, formats) as (write, staging),
        writing_progress() as update,
    ):
        options = WriteOptions(
            problems=report.problems,
            mention_labels=schema.mention_labels,
            relation_labels=schema.relation_labels,
            progress=update,
            code_name=None if terms is None else Codebook(terms.system, terms).name,
        )
        write(outgoing.each(annotated, part.number, part.total), staging, options)
        outgoing.finish()
        warn(report.problems, strict=strict)
    outgoing.describe()
    say(f"Wrote {part.size(report.n_documents)} document(s) to {out}.")
