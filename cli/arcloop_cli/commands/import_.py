from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from arcloop_cli.options import Home, Strict, StudioUrl, Token


def command(
    path: Annotated[
        Path, Argument(help="A folder or zip of .txt or BRAT files, or a .jsonl, .jsonlines, .conll or .json file.")
    ],
    project: Annotated[
        int | None, Option(metavar="ID", help="An existing project. Else the one called --title, made if need be.")
    ] = None,
    title: Annotated[str | None, Option(help="By default the name of PATH.")] = None,
    as_: Annotated[Literal["gold", "suggestions"], Option("--as", help="What existing annotations become.")] = "gold",
    config: Annotated[
        str | None,
        Option(help="For a new project: a starter, a model folder or an XML file. Else made from the corpus."),
    ] = None,
    strict: Strict = False,
    url: StudioUrl = None,
    token: Token = None,
    home: Home = None,
) -> None:
    """Load texts, with any annotations, into a Label Studio project. Safe to repeat."""
    from arcloop.errors import ArcloopError
    from arcloop.models.catalogue import starters
    from arcloop.store.database import Database
    from arcloop_cli.commands.config import config_named
    from arcloop_cli.corpora import read_any
    from arcloop_cli.home import remember_studio, required_studio, settings_of
    from arcloop_cli.terminal import note, progress, say, warn
    from arcloop_labelstudio.client import project_title
    from arcloop_labelstudio.config.reader import read_config
    from arcloop_labelstudio.connection import connect
    from arcloop_labelstudio.importing import import_corpus
    from arcloop_labelstudio.intake import sync
    from arcloop_labelstudio.tasks import config_for, require_shown

    settings, corpus = settings_of(home, url, token), read_any(path)
    documents = corpus.documents()
    warn(corpus.problems, strict=strict)
    corpus.problems.clear()
    title = project_title(title or path.resolve().name)
    with required_studio(settings) as studio:
        project = project or min((found["id"] for found in studio.projects() if found["title"] == title), default=None)
        is_new = project is None
        if project is None:
            if not (xml := config_named(config) if config else config_for(documents, corpus.annotation_confs)):
                raise ArcloopError(
                    f"{path} has no labels to make a project from. "
                    f"Give --project, or --config with an XML file or one of: {', '.join(starters())}."
                )
            require_shown(documents, read_config(xml))
            project = int(studio.create_project(title, xml)["id"])
        with progress("Importing") as update:
            n_added = import_corpus(studio, project, corpus, documents, gold=as_ == "gold", progress=update)
        remember_studio(settings)
        with progress("Reading the project") as update:
            sync(Database(settings.database), studio, project, update)
        if is_new:
            try:
                if not settings.secret:
                    raise ArcloopError("No backend is set up here.")
                connect(studio, project, settings.backend_url, settings.secret)
            except ArcloopError as error:
                note(f"{error} For suggestions, run `arcloop connect --project {project}`.", "yellow")
    warn(corpus.problems)
    annotated = (
        f", with their annotations as {as_}"
        if n_added and any(entry.ann is not None for entry in corpus.entries)
        else ""
    )
    say(
        f"Imported {n_added} document(s) into project {project}{annotated}; "
        f"{len(documents) - n_added} were there already."
    )
    say(f"{settings.link_url}/projects/{project}/data")
