"""`arcloop agreement`: how far annotators agree."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import AsJson, Home, ProjectName, reads_documents


def _of_folders(folders: list[Path], reading: ReadOptions) -> dict[str, Any]:
    from arcloop.document import Document
    from arcloop.errors import ArcloopError
    from arcloop.scoring.agreement import agreement
    from arcloop_cli.corpora import labelled_documents

    if len(folders) < 2:
        raise ArcloopError("Give a folder for each of at least two annotators, or none and --project.")
    versions: dict[str, dict[str, Document]] = {}
    for folder in folders:
        for document in labelled_documents([folder], reading):
            others = versions.setdefault(document.name, {})
            if any(other.text != document.text for other in others.values()):
                raise ArcloopError(f"{folder}: the text of {document.name} differs from that in {next(iter(others))}.")
            others[str(folder)] = document
    return agreement((None, own) for own in versions.values())


def _of_project(home: Path | None, name: str | None) -> tuple[dict[str, Any], dict[str, str]]:
    """The report, which knows annotators by their numbers, and their names."""
    from arcloop_cli.home import current_project
    from arcloop_labelstudio.client import task_link
    from arcloop_labelstudio.gold import agreement_of
    from arcloop_projects.gold import iter_gold_tasks
    from arcloop_projects.store import people

    settings, database, project = current_project(home, name)
    with database.read() as db:
        report = agreement_of(iter_gold_tasks(db, project))
        names = {str(number): person for number, person in people.names(db, project.key).items()}
    for item in report["disputed"]:
        item["link"] = task_link(settings.link_url, project.number, item["task"])
    return report, names


@reads_documents
def command(
    folders: Annotated[list[Path] | None, Argument(help="A corpus per annotator, instead of a project.")] = None,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
    *,
    reading: ReadOptions,
) -> None:
    """Pairwise F1 between annotators, by label and attribute, and the disputed documents."""
    from arcloop.scoring.agreement import KINDS
    from arcloop_cli.terminal import print_json, say, score, table

    report, names = (_of_folders(folders, reading), {}) if folders else _of_project(home, project)
    if as_json:
        print_json(report)
        return
    if not report["pairs"]:
        say("No document has two annotators yet.")
    for pair in report["pairs"]:
        both = " and ".join(names.get(annotator, annotator) for annotator in pair["annotators"])
        rows = [
            (kind, label, score(f1))
            for kind in KINDS
            for label, f1 in (*pair[kind]["labels"].items(), ("overall", pair[kind]["overall"]))
            if f1 is not None
        ]
        table(
            f"Annotators {both}, on {pair['documents']} document(s)",
            ("", "Label", "F1"),
            rows,
        )
    if report["disputed"]:
        rows = [(item["name"], item["differences"], item.get("link", "")) for item in report["disputed"]]
        table("Disputed documents", ("Document", "Differences", "Task"), rows)
