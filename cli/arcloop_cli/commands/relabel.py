"""`arcloop relabel`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Home, ProjectName

_THINGS = {"annotations": "annotation", "drafts": "draft", "predictions": "suggestion", "tasks": "imported .ann file"}


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[key]} {thing}(s)" for key, thing in _THINGS.items() if counts[key] or key != "tasks")


def command(
    pairs: Annotated[
        list[str],
        Argument(metavar="OLD=NEW...", help="A mention label, an arc or a value. If NEW exists, the two are merged."),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    backup: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the backup; else one in the home folder.")
    ] = None,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Rename or merge labels in the config, the annotations, memory and the models. If it is stopped, run it again."""
    from arcloop_cli.home import current_project, required_studio
    from arcloop_cli.home_backup import add_to_backup
    from arcloop_cli.terminal import resumable_progress, say
    from arcloop_projects.relabelling.steps import Relabelling

    settings, database, found = current_project(home, project)
    with required_studio(settings) as studio, resumable_progress("Relabelling") as update:
        work = Relabelling(database, settings, studio, found, pairs, update)
        for sentence in work.sentences():
            say(sentence)
        counts = work.count()
        if not (counts or work.changes or work.is_under_way):
            say("Nothing is left to change.")
        elif dry_run:
            say(f"This would change the config, {_counted(counts)}. Nothing was changed (--dry-run).")
        else:
            with work.alone():
                say(f"The backup is in {work.back_up(backup, lambda copy: add_to_backup(settings, copy))}.")
                say(f"Changed the config, {_counted(work.run())}. Annotators see it when they reload the page.")
