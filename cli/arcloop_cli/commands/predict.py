"""`arcloop predict`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions, Report, WriteOptions
from arcloop.packs.known import all_palettes
from arcloop_cli.options import Device, OutCorpus, Strict, TerminologyFile, reads_documents

_STARTERS = ", ".join(sorted(palette.name for palette in all_palettes()))
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 256, 1_000_000


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@reads_documents
def command(
    path: Annotated[Path, Argument(help="A file, folder or zip: texts, patents, tables, or PDF and Word files.")],
    model: Annotated[str, Option(help=f"A starter ({_STARTERS}) or a model folder.")],
    out: OutCorpus,
    terminology: TerminologyFile = None,
    gold_mentions: Annotated[
        bool, Option("--gold-mentions", help="Keep the input's own mentions, and predict only arcs.")
    ] = False,
    device: Device = "auto",
    strict: Strict = False,
    *,
    reading: ReadOptions,
) -> None:
    """Annotate texts, and write BRAT, a table or a web page."""
    from itertools import chain

    from arcloop.codes.codebook import Codebook
    from arcloop.codes.reader import read_terminology
    from arcloop.formats.output import new_output, require_free
    from arcloop.models.catalogue import find_model
    from arcloop.neural.sources import load_predictor
    from arcloop.predicting.suggester import Suggester
    from arcloop_cli.corpora import documents_at, note_columns, writing_progress
    from arcloop_cli.terminal import say, warn
    from arcloop_labelstudio.files.export_file import all_formats

    if terminology and gold_mentions:
        raise ArcloopError("--gold-mentions predicts only arcs, so --terminology would do nothing. Give only one.")
    formats, report = all_formats(gold=False), Report()
    require_free(out, formats)
    terms = read_terminology(terminology, reading.encoding) if terminology else None
    report.problems += terms.problems if terms is not None else []
    reading = replace(reading, texts_only=not gold_mentions)
    batches = _batches(documents_at(path, report, reading, title="Annotating"))
    first = next(batches)  # a file that cannot be read is refused before the model is loaded
    network = load_predictor(find_model(model), device)
    suggester = Suggester(network, terminology=terms)

    def annotated() -> Iterator[Document]:
        for batch in chain([first], batches):
            if gold_mentions:
                yield from network.relate([replace(document, remainder=None) for document in batch])
            else:
                yield from suggester.annotate([document.bare() for document in batch])

    schema = network.schema
    with new_output(out, formats) as (write, staging), writing_progress() as update:
        options = WriteOptions(
            problems=report.problems,
            mention_labels=schema.mention_labels,
            relation_labels=schema.relation_labels,
            progress=update,
            code_name=None if terms is None else Codebook(terms.system, terms).name,
        )
        write(annotated(), staging, options)
        warn(report.problems, strict=strict)
    note_columns(report.columns)
    say(f"Wrote {report.n_documents} document(s) to {out}.")
