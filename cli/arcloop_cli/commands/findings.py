"""`arcloop findings`."""

from typing import Annotated

from typer import Option

from arcloop_cli.lists import counted_project, in_brackets
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say


def command(
    dismiss: Annotated[
        list[str] | None, Option(metavar="ID", help="This is no mistake: never list it again. May be repeated.")
    ] = None,
    restore: Annotated[list[str] | None, Option(metavar="ID", help="Take a dismissal back.")] = None,
    top: Annotated[int, Option(min=0, help="How many findings to print.")] = 20,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the last audit's findings that are neither fixed nor dismissed, each in its context."""
    from arcloop.system.clock import ago
    from arcloop_projects.review import findings

    settings, database, found = counted_project(home, project)
    if dismiss or restore:
        with database.write() as db:
            findings.dismiss(db, found, dismiss or [])
            findings.dismiss(db, found, restore or [], undo=True)
    with database.read() as db:
        work = findings.work_list(db, settings, found, limit=top)
    if as_json:
        print_json(work)
        return
    for finding in work["listed"]:
        say("{id}  {name} (task {task})  {kind}: {message}".format_map(finding))
        say(f"    {in_brackets(finding['text'])}  {finding['link'] or ''}".rstrip())
    if work["audited"]:
        say(f"Shown: {len(work['listed'])} of {work['open']} open finding(s), from the audit {ago(work['audited'])}.")
    else:
        say("The project has not been audited yet. Run `arcloop audit`.")
