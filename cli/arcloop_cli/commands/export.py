"""`arcloop export`."""

from typing import Annotated

from typer import BadParameter, Option

from arcloop.masking.options import MaskOptions
from arcloop_cli.options import (
    AsJson,
    DropColumns,
    Home,
    IncludeUnsettled,
    OutCorpus,
    ProjectName,
    Strict,
    masks_documents,
)


@masks_documents
def command(
    out: OutCorpus,
    project: ProjectName = None,
    split: Annotated[
        str | None, Option(help="Shares of train, dev and test, such as 80,10,10. Near-copies stay together.")
    ] = None,
    seed: Annotated[int, Option(help="For --split.")] = 0,
    per_annotator: Annotated[
        bool, Option("--per-annotator", help="Write gold/ and a folder for each annotator.")
    ] = False,
    include_unsettled: IncludeUnsettled = False,
    drop_columns: DropColumns = None,
    names: Annotated[bool, Option("--names", help="Name the annotators in the manifest and the datasheet.")] = False,
    strict: Strict = False,
    as_json: AsJson = False,
    home: Home = None,
    *,
    masking: MaskOptions | None,
) -> None:
    """Write a project's gold as BRAT or a table, with a manifest and a datasheet. Unsettled tasks go beside it."""
    from arcloop.errors import FormatError
    from arcloop.formats.output import require_free
    from arcloop_cli.corpora import note_columns, note_included
    from arcloop_cli.home import current_project
    from arcloop_cli.masking import note_masking, read_checked
    from arcloop_cli.terminal import print_json, progress, say, warn
    from arcloop_labelstudio.files.export_file import all_formats
    from arcloop_projects.corpora.exporting import ExportOptions, export_project
    from arcloop_projects.corpora.splitting import read_shares
    from arcloop_projects.suggesting.naming import name_outstanding

    try:
        shares = read_shares(split) if split else ()
    except FormatError:
        raise BadParameter("expected two or three shares, such as 80,10,10", param_hint="--split") from None
    require_free(out, all_formats())
    settings, database, found = current_project(home, project)
    name_outstanding(database, settings, found)
    options = ExportOptions(
        split=shares,
        seed=seed,
        per_annotator=per_annotator,
        include_unsettled=include_unsettled,
        drop_columns=drop_columns or (),
        names=names,
        strict=strict,
        settings=settings,
        masking=masking,
        checked=read_checked(masking, home, exported=found),
    )
    with progress("Writing") as update:
        exported = export_project(database, found, out, options, update)
    note_columns(exported.columns)
    note_masking(exported.masked)
    warn(exported.problems)
    if include_unsettled:
        note_included(exported.unsettled)
    if as_json:
        counts = {"documents": exported.n_documents, "left_out": exported.n_unreviewed}
        unsettled = exported.unsettled_as_json() | {"out": exported.aside and str(exported.aside)}
        print_json(
            {
                "out": str(out),
                **counts,
                "unsettled": unsettled,
                "columns": exported.columns,
                "masked": exported.masked and exported.masked.as_json(),
                "warnings": [*map(str, exported.problems)],
            }
        )
        return
    aside = f", and {exported.unsettled.total()} unsettled task(s) to {exported.aside}" if exported.aside else ""
    say(
        f"Wrote {exported.n_documents} document(s) to {out}{aside}. "
        f"{exported.n_unreviewed} task(s) that nobody has reviewed are left out."
    )
