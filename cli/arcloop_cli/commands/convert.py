"""`arcloop convert`."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from arcloop.formats.options import ReadOptions, Report, WriteOptions
from arcloop.masking.options import MaskOptions
from arcloop_cli.options import OUTPUT_HELP, Home, IncludeUnsettled, Strict, masks_documents, reads_documents


@masks_documents
@reads_documents
def command(
    source: Annotated[Path, Argument(help="A file, folder or zip: texts, patents, tables or annotated corpora.")],
    target: Annotated[Path, Argument(help=OUTPUT_HELP)],
    config: Annotated[Path | None, Option(help="The labelling config (XML) that a .json file is for.")] = None,
    as_: Annotated[
        Literal["gold", "suggestions"], Option("--as", help="What annotations become in a .json target.")
    ] = "gold",
    include_unsettled: IncludeUnsettled = False,
    strict: Strict = False,
    home: Home = None,
    *,
    reading: ReadOptions,
    masking: MaskOptions | None,
) -> None:
    """Convert a corpus between formats, without a server."""
    from arcloop.formats.output import new_output
    from arcloop_cli.corpora import documents_at, note_included, read_config_file, writing_progress
    from arcloop_cli.masking import Outgoing
    from arcloop_cli.terminal import say, warn
    from arcloop_labelstudio.files.export_file import all_formats
    from arcloop_labelstudio.files.unsettled import UnsettledTasks, beside, set_aside

    unsettled, report = UnsettledTasks(included=include_unsettled), Report()
    formats = all_formats(read_config_file(config, reading), gold=as_ == "gold", unsettled=unsettled)
    outgoing = Outgoing(masking, home, report)
    with ExitStack() as outputs, writing_progress() as update:
        write, path = outputs.enter_context(new_output(target, formats))
        documents = documents_at(source, report, reading, title="Converting", formats=formats)
        options = WriteOptions(problems=report.problems, annotation_confs=report.annotation_confs, progress=update)
        write(outgoing.each(unsettled.sifted(documents)), path, options)
        if unsettled.documents:
            write, path = outputs.enter_context(new_output(beside(target, formats), formats))
            write(outgoing.each(unsettled.documents), path, options)
            report.problems.append(set_aside(unsettled.reasons, beside(target, formats)))
        outgoing.finish()
        warn(report.problems, strict=strict)
    outgoing.describe()
    n_aside = 0 if include_unsettled else unsettled.reasons.total()
    say(f"Wrote {report.n_documents - n_aside} document(s) to {target}.")
    if include_unsettled:
        note_included(unsettled.reasons)
    if target.suffix.lower() == ".json" and not config:
        say(f"`arcloop config {shlex.quote(str(source))}` prints the labelling config for it.")
