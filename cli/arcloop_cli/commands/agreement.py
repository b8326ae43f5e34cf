"""`arcloop agreement`: how far annotators agree."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from arcloop.formats.options import ReadOptions, Report
from arcloop_cli.options import AsJson, Home, ProjectName, reads_documents


def _of_files(paths: list[Path], reading: ReadOptions) -> dict[str, Any]:
    """Each of several paths is an annotator. In a single one, they are told apart by file, sub-folder or column."""
    from arcloop.document import Document
    from arcloop.errors import ArcloopError
    from arcloop.formats.brat.events import with_event_arcs
    from arcloop.formats.brat.remainder import is_unreadable
    from arcloop.formats.corpus import read_versions
    from arcloop.scoring.agreement import agreement
    from arcloop_cli.terminal import progress, warn
    from arcloop_labelstudio.files.export_file import all_formats

    versions: dict[object, dict[str, Document]] = defaultdict(dict)
    named: dict[str, tuple[Path, str]] = {}
    report, reading = Report(), replace(reading, every_version=len(paths) == 1)
    for path in paths:
        with progress("Reading") as update:
            read = [v for v in read_versions(path, report, reading, all_formats(), update) if v.document.is_labelled]
        if not read:
            raise ArcloopError(f"{path} holds no annotations.")
        for document, annotator, key, _ in (version for version in read if not is_unreadable(version.document)):
            other, text = named.setdefault(document.name, (path, document.text))
            if other != path and text != document.text and not document.is_name_derived:
                raise ArcloopError(f"{path}: the text of {document.name} differs from that in {other}.")
            if len(paths) > 1:
                versions[key, document.name.rpartition("/")[0]][str(path)] = with_event_arcs(document)
            elif annotator != "gold":  # which `export --per-annotator` writes beside the annotators
                versions[key][annotator] = with_event_arcs(document)
    warn(report.problems)
    if len(paths) == 1 and all(len(own) < 2 for own in versions.values()):
        raise ArcloopError(f"No text in {paths[0]} has two annotators. Give a file or a folder for each annotator.")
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
    folders: Annotated[
        list[Path] | None, Argument(help="Instead of a project: a corpus per annotator, or one that has them all.")
    ] = None,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
    *,
    reading: ReadOptions,
) -> None:
    """Pairwise F1 between annotators, by label and attribute, and the disputed documents."""
    from arcloop.scoring.agreement import KINDS
    from arcloop_cli.terminal import print_json, say, score, table

    report, names = (_of_files(folders, reading), {}) if folders else _of_project(home, project)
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
