"""`arcloop disputes`."""

from typing import Annotated, Any

from typer import Argument, Option

from arcloop_cli.lists import counted_project, in_brackets, show_tasks
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say


def _show(dispute: dict[str, Any]) -> None:
    from arcloop_labelstudio.gold import Rule

    say(f"{dispute['name']} (task {dispute['task']})  {dispute['link'] or ''}".rstrip(), "bold")
    for version in dispute["versions"]:
        counts = f"{version['mentions']} mention(s), {version['arcs']} arc(s){', hasty' if version['hasty'] else ''}"
        say(f"  {version['letter']}: {version['annotator']['name']}, {counts}")
        for warning in version["warnings"]:
            say(f"     Warning: {warning}", "yellow")
    for difference in dispute["differences"]:
        decided = f"; decided for {difference['decided']}" if difference["decided"] else ""
        say("\n{number}. {kind}, at {start}-{end}".format_map(difference) + decided, "bold")
        for name, choice in difference["choices"].items():
            say(f"  {name}: {choice['says']}")
            if name[0].isupper():  # a version, and not `none` or `all`
                say(f"     {in_brackets(choice['text'])}")
    if dispute["settled"]:
        say(f"\nIt is settled by {dispute['gold']['how']}:")
        say(f"     {in_brackets(dispute['gold']['text'])}")
    if dispute["rule"] == Rule.GROUND_TRUTH:
        say(f"To decide otherwise, run `arcloop settle {dispute['task']} --undo` first.")
    else:
        aim = "decide otherwise" if dispute["settled"] else "settle it"
        say(
            f"\nTo {aim}: `arcloop settle {dispute['task']} --stamp {dispute['stamp']} --take A`. "
            "To decide a difference otherwise than that version, add --choose 1=B."
        )


def command(
    task: Annotated[int | None, Argument(help="Show this task's differences in their text.")] = None,
    settled: Annotated[bool, Option("--settled", help="List the settled disputes instead.")] = False,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the tasks that annotators disagree on, or show one."""
    from arcloop_projects.review.concerns import SETTLED, Concern, listing
    from arcloop_projects.review.disputes import Dispute
    from arcloop_projects.store import ledger

    settings, database, found = counted_project(home, project)
    with database.read() as db:
        if task is None:
            report = listing(
                db, settings, found, ledger.of(db, found.key).totals, SETTLED if settled else Concern.DISPUTED
            )
        else:
            report = Dispute(db, settings, found, task).as_json()
    if as_json:
        print_json(report)
    elif task is not None:
        _show(report)
    elif report["listed"]:
        kind, first = "Settled" if settled else "Open", report["listed"][0]["task"]
        say(f"{kind} disputes: {report['tasks']}. To see the first: `arcloop disputes {first}`.")
        show_tasks(report["listed"], report["tasks"])
    else:
        say(f"No dispute is {'settled' if settled else 'open'}.")
