"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions
from arcloop.masking.options import MaskOptions
from arcloop.text.decoding import checked_encoding

Home = Annotated[Path | None, Option("--home", help="Holds the store and the models; else ARCLOOP_HOME or ~/.arcloop.")]
ProjectName = Annotated[
    str | None,
    Option("--project", metavar="ID", help="Label Studio's project number; optional if there is one project."),
]
Out = Annotated[Path, Option("--out", help="A folder that does not exist yet, or is empty.")]
OUTPUT_HELP = "A new BRAT folder, or a .csv, .xlsx, .html, .jsonl, .json, .conll, .spacy or .parquet file."
OutCorpus = Annotated[Path, Option("--out", help=OUTPUT_HELP)]
TerminologyFile = Annotated[
    Path | None,
    Option("--terminology", help="A table of the codes that may be given: the code, its name, then any synonyms."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
IncludeUnsettled = Annotated[
    bool,
    Option("--include-unsettled", help="Put the tasks that are not gold yet in the corpus, instead of beside it."),
]
Strict = Annotated[bool, Option("--strict", help="Fail on any warning, and write nothing.")]
Device = Annotated[str, Option("--device", envvar="ARCLOOP_DEVICE", help="auto, cpu, cuda, cuda:N or mps.")]
RecipeName = Annotated[
    str, Option("--recipe", help="light, fresh, quick, adapter, ensemble, dutt2021, rivera2020, or a TOML file.")
]
Encoders = Annotated[
    list[str] | None,
    Option(
        "--encoder", help="A Hugging Face id, a folder, or `light`. Once: for every member. Repeated: a member each."
    ),
]
AttributesFrom = Annotated[
    list[Path] | None,
    Option(help="A corpus that teaches attributes alone: its mentions are examples, and need not be all there are."),
]
Epochs = Annotated[int | None, Option("--epochs", min=1, help="Replaces the recipe's number.")]
StudioUrl = Annotated[
    str | None, Option("--url", help="Label Studio's address; else ARCLOOP_LABEL_STUDIO_URL or the saved one.")
]
Token = Annotated[
    str | None,
    Option("--token", help="Its API token, of either kind; else ARCLOOP_LABEL_STUDIO_TOKEN or the saved one."),
]
Port = Annotated[int, Option("--port", min=1, max=65535, envvar="ARCLOOP_PORT", help="The backend's port.")]

Command = Callable[..., None]
_FILES, _MASKING = "Reading files", "Masking identifiers"
DropColumns = Annotated[
    list[str] | None,
    Option("--drop-column", metavar="NAME", help="Leave out one of your own columns. May be repeated."),
]


def _reading_flags(
    text_column: Annotated[
        str | None,
        Option(metavar="NAME", help="The column that holds the text, if it is unclear.", rich_help_panel=_FILES),
    ] = None,
    id_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that names each document.", rich_help_panel=_FILES)
    ] = None,
    tag_column: Annotated[
        int | None,
        Option(metavar="N", min=2, help="The CoNLL column that holds the tags, if several do.", rich_help_panel=_FILES),
    ] = None,
    whole: Annotated[
        bool, Option("--whole", help="Keep a patent's whole text instead of its procedures.", rich_help_panel=_FILES)
    ] = False,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of the files that are not UTF-8, such as cp1252.", rich_help_panel=_FILES),
    ] = None,
    drop_columns: DropColumns = None,
) -> ReadOptions:
    return ReadOptions(
        text_column=text_column,
        id_column=id_column,
        tag_column=tag_column,
        whole=whole,
        encoding=encoding,
        drop_columns=tuple(drop_columns or ()),
    )


def _set_encoding(home: Path | None, project: object) -> str | None:
    """The setting of the project that the command names, or else of the installation."""
    from arcloop.settings import load_settings

    settings = load_settings(home, os.environ)
    if project is None:
        return settings.encoding
    from arcloop_cli.home import existing_store
    from arcloop_projects.store import projects

    try:
        with closing(existing_store(settings)) as database, database.read() as db:
            return settings.for_project(projects.named(db, str(project)).settings).encoding
    except ArcloopError:  # it is not in the store yet
        return settings.encoding


def _masking_flags(
    deidentify: Annotated[
        bool,
        Option(
            "--deidentify",
            help="Mask the identifiers that a model finds, number the documents, and leave out columns and notes.",
            rich_help_panel=_MASKING,
        ),
    ] = False,
    deidentify_from: Annotated[
        str | None,
        Option(metavar="PROJECT", help="The same, with the identifiers corrected there.", rich_help_panel=_MASKING),
    ] = None,
    keep_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Keep this column as it is. May be repeated.", rich_help_panel=_MASKING),
    ] = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Keep the documents' names as they are.", rich_help_panel=_MASKING)
    ] = False,
    keep_notes: Annotated[
        bool, Option("--keep-notes", help="Keep BRAT's notes, less the text's identifiers.", rich_help_panel=_MASKING)
    ] = False,
) -> MaskOptions | None:
    if not deidentify and deidentify_from is None:
        if keep_column or keep_names or keep_notes:
            raise ArcloopError("The flags that begin with --keep are for masking. Add --deidentify.")
        return None
    return MaskOptions(
        by_model=deidentify,
        project=deidentify_from,
        keep_columns=tuple(keep_column or ()),
        keep_names=keep_names,
        keep_notes=keep_notes,
    )


def _with_flags(command: Command, keyword: str, gather: Callable[..., object]) -> Command:
    """Give a command the parameters of `gather` as flags. It receives what that makes of them as its `keyword`."""
    flags = inspect.signature(gather).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != keyword]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        gathered = gather(**{name: arguments.pop(name) for name in flags})
        command(**arguments, **{keyword: gathered})

    # Typer builds a command's flags from these two.
    parameters = [*own, *(flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags.values())]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def reads_documents(command: Command) -> Command:
    """Give a command the flags for reading files. It receives them together, as its keyword `reading`."""

    @functools.wraps(command)
    def with_encoding(*, reading: ReadOptions, **arguments: Any) -> None:
        encoding = reading.encoding or _set_encoding(arguments.get("home"), arguments.get("project"))
        command(**arguments, reading=replace(reading, encoding=encoding and checked_encoding(encoding)))

    return _with_flags(with_encoding, "reading", _reading_flags)


def masks_documents(command: Command) -> Command:
    """Give a command --deidentify and its flags. It receives them as its keyword `masking`, which is None without."""
    return _with_flags(command, "masking", _masking_flags)
