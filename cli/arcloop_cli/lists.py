"""What the lead's commands share: a project whose figures are up to date, and printing its lists."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from arcloop_cli.terminal import progress, say

if TYPE_CHECKING:
    from arcloop.settings import Settings
    from arcloop_projects.store.database import Database
    from arcloop_projects.store.records import Project


def counted_project(home: Path | None, name: str | None) -> "tuple[Settings, Database, Project]":
    """The project with what has changed in Label Studio, as an export would find it, and all of that counted."""
    from arcloop_cli.home import current_project
    from arcloop_projects.review.counting import catch_up
    from arcloop_projects.suggesting.naming import name_outstanding

    settings, database, project = current_project(home, name, whole=False)
    name_outstanding(database, settings, project)
    with progress("Counting") as update:
        catch_up(database, settings, project.key, progress=update)
    return settings, database, project


def show_tasks(listed: list[dict[str, Any]], count: int, see_all: str = "") -> None:
    """A line for each task of a list that has `count` in all."""
    for item in listed:
        who, notes = " and ".join(person["name"] for person in item["annotators"]), " ".join(item["notes"])
        say(f"    {item['name']} (task {item['task']}), by {who}: {notes}  {item['link'] or ''}".rstrip())
    if count > len(listed):
        say(f"    And {count - len(listed)} more. {see_all}")


def in_brackets(pieces: list[dict[str, Any]]) -> str:
    """An excerpt on one line, with what it picks out in ⟦brackets⟧."""
    return " ".join("".join(f"⟦{piece['text']}⟧" if piece["mark"] else piece["text"] for piece in pieces).split())
