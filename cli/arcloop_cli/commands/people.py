"""`arcloop people`."""

from typing import Any

from arcloop_cli.lists import counted_project
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say, table

_HEADER = ("Name", "User", "Tasks", "Skipped", "Seconds a task", "Words a minute", "Hasty")
_AGREEMENT = ("Tasks shared", "Mention F1", "Arc F1")


def _agreement(own: dict[str, Any]) -> tuple[object, ...]:
    from arcloop_projects.loop_status import shown_f1

    count = own["documents"]
    return count, *(shown_f1(own[kind], count) if count else "–" for kind in ("mentions", "relations"))


def _row(person: dict[str, Any]) -> tuple[object, ...]:
    pace = ("-" if person[key] is None else f"{person[key]:.0f}" for key in ("seconds_per_task", "words_per_minute"))
    hasty = "-" if person["hasty_share"] is None else f"{person['hasty_share']:.0%}"
    done = person["name"], person["id"], person["tasks"], person["skipped"]
    return *done, *pace, hasty, *_agreement(person["agreement"])


def command(project: ProjectName = None, as_json: AsJson = False, home: Home = None) -> None:
    """Show each annotator's tasks, pace, hasty share and agreement."""
    from arcloop_projects.review.team import team_of
    from arcloop_projects.store import ledger

    _, database, found = counted_project(home, project)
    with database.read() as db:
        team = team_of(db, found.key, ledger.of(db, found.key).totals)
    if as_json:
        print_json(team)
    elif not team["people"]:
        say("Nobody has submitted a task yet.")
    else:
        table(f"Project {found.number}", (*_HEADER, *_AGREEMENT), map(_row, team["people"]))
        if rows := [(" and ".join(a["name"] for a in p["annotators"]), *_agreement(p)) for p in team["pairs"]]:
            table("Agreement", ("Annotators", *_AGREEMENT), rows)
