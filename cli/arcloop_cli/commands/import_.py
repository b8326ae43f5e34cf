"""`arcloop import`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions, Report
from arcloop_cli.options import Home, Strict, StudioUrl, Token, reads_documents
from arcloop_cli.terminal import note, progress, say, warn

if TYPE_CHECKING:
    from arcloop.settings import Settings
    from arcloop_labelstudio.client import LabelStudio
    from arcloop_labelstudio.tasks import LabelsInUse
    from arcloop_projects.corpora.copies import Copy

_N_SHOWN_COPIES = 30


def _new_config(path: Path, name: str | None, labels: "LabelsInUse", report: Report, reading: ReadOptions) -> str:
    from arcloop.models.catalogue import light_starters
    from arcloop_cli.corpora import config_named
    from arcloop_labelstudio.config.reader import read_config

    if not (xml := config_named(name, reading) if name else labels.config(report.annotation_confs)):
        raise ArcloopError(
            f"{path} has no labels to make a project from. "
            f"Give --project, or --config with an XML file or one of: {', '.join(light_starters())}."
        )
    labels.require_shown(read_config(xml))
    return xml


def _require_same_labels(name: str, project: dict[str, Any], reading: ReadOptions) -> None:
    """Two files may have one name, so a project of that title need not be the one that is meant."""
    from arcloop_cli.corpora import config_named
    from arcloop_labelstudio.config.reader import read_config

    wanted, present = (
        set(read_config(xml).mention_labels.values()) for xml in (config_named(name, reading), project["label_config"])
    )
    if not wanted <= present:
        raise ArcloopError(
            f"Project {project['id']} has this title already, and other labels than --config {name}. "
            f"Give another --title for a new project, or --project {project['id']} to add to that one."
        )


def _take_into_store(settings: "Settings", studio: "LabelStudio", project: int) -> None:
    from arcloop_projects.intake.sync import sync
    from arcloop_projects.store.database import Database
    from arcloop_projects.store.projects import Erased

    try:
        with progress("Reading the project") as update:
            sync(Database(settings.database), studio, project, update)
    except Erased as error:
        note(f"The documents are in Label Studio alone. {error}", "yellow")


def _serve_twin(settings: "Settings", number: int, name: str | None) -> None:
    """A twin has its light starter's labels, so the config alone would choose that one."""
    from arcloop.models.catalogue import gpu_starters
    from arcloop_projects.store import projects
    from arcloop_projects.store.database import Database

    if name in gpu_starters():
        with Database(settings.database).write() as db:
            if project := projects.find(db, number):
                projects.update(db, project.key, settings={**project.settings, "model": name}, refresh_wanted=True)


def _connect(settings: "Settings", studio: "LabelStudio", project: int) -> None:
    from arcloop_labelstudio.connection import connect

    try:
        if not settings.secret:
            raise ArcloopError("No backend is set up here.")
        connect(studio, project, settings.backend_url, settings.secret)
    except ArcloopError as error:
        note(f"{error} For suggestions, run `arcloop connect --project {project}`.", "yellow")


def _list_copies(copies: Sequence["Copy"], *, in_full: bool) -> None:
    if not copies:
        return
    n_exact = sum(copy.is_exact for copy in copies)
    say(f"{n_exact} exact and {len(copies) - n_exact} near copies; each is a task of its own:")
    shown = copies if in_full else copies[:_N_SHOWN_COPIES]
    say("\n".join(f"  {c.name} is {'an exact' if c.is_exact else 'a near'} copy of {c.original}" for c in shown))
    if len(shown) < len(copies):
        say(f"  and {len(copies) - len(shown)} more. To list them all, run the same command with --all-copies.")


@reads_documents
def command(
    path: Annotated[Path, Argument(help="A file, folder or zip: texts, patents, tables or annotated corpora.")],
    project: Annotated[
        int | None, Option(metavar="ID", help="An existing project. Else the one called --title, made if need be.")
    ] = None,
    title: Annotated[str | None, Option(help="By default the name of PATH.")] = None,
    as_: Annotated[Literal["gold", "suggestions"], Option("--as", help="What existing annotations become.")] = "gold",
    config: Annotated[
        str | None,
        Option(help="For a new project: a starter, a model folder or an XML file. Else made from the corpus."),
    ] = None,
    all_copies: Annotated[
        bool, Option("--all-copies", help="List every copy in the project, instead of the first few new ones.")
    ] = False,
    strict: Strict = False,
    url: StudioUrl = None,
    token: Token = None,
    home: Home = None,
    *,
    reading: ReadOptions,
) -> None:
    """Load texts, with any annotations, into a Label Studio project. Safe to repeat."""
    from arcloop_cli.corpora import documents_at, note_columns
    from arcloop_cli.home import remember_studio, required_studio, settings_of
    from arcloop_labelstudio.client import project_title
    from arcloop_labelstudio.files.staged import Staged
    from arcloop_labelstudio.task_list import labelling_link
    from arcloop_projects.corpora.importing import import_staged

    settings, report = settings_of(home, url, token), Report()
    title = project_title(title or path.resolve().name)
    with Staged(documents_at(path, report, reading)) as staged:
        warn(report.problems, strict=strict)
        note_columns(report.columns)
        with required_studio(settings) as studio:
            if project is None:
                project = min((p["id"] for p in studio.projects() if p["title"] == title), default=None)
                if project and config:
                    _require_same_labels(config, studio.project(project), reading)
            elif config:
                note(f"Project {project} keeps its own labelling config; --config is for a new project.", "yellow")
            is_new = project is None
            if project is None:
                project = int(
                    studio.create_project(title, _new_config(path, config, staged.labels, report, reading))["id"]
                )
            with progress("Importing") as update:
                imported = import_staged(studio, project, staged, gold=as_ == "gold", progress=update)
            remember_studio(settings)
            _take_into_store(settings, studio, project)
            if is_new:
                _serve_twin(settings, project, config)
                _connect(settings, studio, project)
    warn(imported.problems)
    if imported.n_present and reading.drop_columns:
        note(
            f"The {imported.n_present} task(s) that were there already keep all of their columns. Give --drop-column "
            "when you export, or delete those tasks and import them again.",
            "yellow",
        )
    _list_copies(imported.earlier_copies + imported.copies if all_copies else imported.copies, in_full=all_copies)
    annotated = f", with their annotations as {as_}" if imported.n_added and staged.n_labelled else ""
    say(
        f"Imported {imported.n_added} document(s) into project {project}{annotated}; "
        f"{imported.n_present} were there already. Start labelling at:"
    )
    say(labelling_link(settings.link_url, project, imported.tab))
