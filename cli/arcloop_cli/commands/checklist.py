"""`arcloop checklist`."""

from typing import Annotated, Any

from typer import Exit, Option

from arcloop_cli.lists import counted_project, show_tasks
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say

_LISTED = 10


def _show(report: dict[str, Any]) -> None:
    from arcloop_projects.intake.recovery import notice

    say("An export has {documents} document(s), and leaves out {left_out} that nobody has reviewed.".format_map(report))
    if report["unsettled"]:
        say(f"  {report['unsettled']} task(s) are not gold yet, and are written beside it.", "yellow")
    trouble = report["label_studio"]["trouble"]
    say(f"  {trouble}" if trouble else "  Label Studio was read just now.", "yellow" if trouble else "")
    if report["lost"]:
        say(f"  {notice(report['lost'])}", "yellow")
    for check in report["checks"]:
        if check["tasks"]:
            say("  {title}: {tasks} task(s). {advice}".format_map(check), "yellow")
            show_tasks(check["listed"], check["tasks"], "Add --all to list them.")
        else:
            say(f"  {check['title']}: none.")
    if report["half_done"]:
        say(f"  {report['half_done']} task(s) still wait for another annotator.")
    if report["open_findings"]:
        say(f"  The last audit has {report['open_findings']} open finding(s). See `arcloop findings`.")
    if report["ready"]:
        say("The corpus is ready for `arcloop export --out DIR`.", "green")
    elif report["ready_if_masked"]:
        say("All else is ready for `arcloop export --out DIR --deidentify`.", "green")


def command(
    all_tasks: Annotated[bool, Option("--all", help=f"List every task, and not {_LISTED} for each check.")] = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 unless every check passes.")] = False,
    deidentify: Annotated[
        bool, Option("--deidentify", help="The export will be masked, so identifiers do not fail --strict.")
    ] = False,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Before an export: the tasks that are not gold yet, unnamed arcs, orphan fragments, bad codes and identifiers."""
    from arcloop_projects.review.checklist import checklist
    from arcloop_projects.store import projects

    settings, database, found = counted_project(home, project)
    with database.read() as db:
        report = checklist(
            db, settings, projects.by_key(db, found.key), limit=None if all_tasks or as_json else _LISTED
        )
    if as_json:
        print_json(report)
    else:
        _show(report)
    if strict and not report["ready_if_masked" if deidentify else "ready"]:
        raise Exit(1)
