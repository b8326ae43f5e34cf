"""`arcloop doctor`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from arcloop_cli.options import Home


def command(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="Check only these: backups, models, or the .training folders of stopped trainings."),
    ] = None,
    home: Home = None,
) -> None:
    """Check the store, the models, Label Studio and its script, the webhook, Redis and the worker."""
    from arcloop_cli.doctor.files import check_folder
    from arcloop_cli.doctor.services import run_checks
    from arcloop_cli.home import settings_of
    from arcloop_cli.terminal import say

    checks = chain.from_iterable(map(check_folder, folders)) if folders else run_checks(settings_of(home))
    healthy = True
    for check in checks:
        verdict, colour = ("note", "yellow") if check.is_advice else ("ok  ", "") if check.passed else ("FAIL", "red")
        say(f"{verdict}  {check.name}: {check.detail}", colour)
        healthy &= check.passed
    raise typer.Exit(0 if healthy else 1)
