"""`arcloop settle`."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say


def _chosen(given: list[str]) -> dict[int, str]:
    chosen: dict[int, str] = {}
    for item in (item for some in given for item in some.split(",")):
        number, equals, choice = (part.strip() for part in item.partition("="))
        if not (equals and number.isdecimal() and len(number) < 10):
            raise BadParameter(f"expected a difference and a choice, such as 2=B, not {item!r}", param_hint="--choose")
        if chosen.setdefault(int(number), choice) != choice:
            raise BadParameter(f"difference {number} is given two choices", param_hint="--choose")
    return chosen


def command(
    task: Annotated[int, Argument(min=0, max=2**63 - 1, help="A task that `arcloop disputes` lists.")],
    take: Annotated[
        str | None, Option(metavar="VERSION", help="A version's letter, or its annotator's name or number.")
    ] = None,
    choose: Annotated[
        list[str] | None, Option(metavar="N=CHOICE", help="Decide one difference: 2=B, 3=none. May be repeated.")
    ] = None,
    stamp: Annotated[str | None, Option(help="From `arcloop disputes TASK`: fail if the task changed since.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take the verdict back, and open the dispute again.")] = False,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Settle a dispute, and store the result in Label Studio as ground truth."""
    from arcloop_cli.home import current_project
    from arcloop_projects.review.settling import reopen, settle

    chosen = _chosen(choose or [])
    if undo == bool(take or chosen):
        raise BadParameter("give --take, --choose or both; or else --undo")
    settings, database, found = current_project(home, project, whole=False)
    verdict = None
    if undo:
        reopen(database, settings, found, task)
    else:
        verdict = settle(database, settings, found, task, take=take, chosen=chosen, stamp=stamp)
    if as_json:
        print_json({"task": task, "settled": not undo, "annotation": verdict})
    else:
        say(f"Task {task} is open again." if undo else f"Task {task} is settled: annotation {verdict} is ground truth.")
