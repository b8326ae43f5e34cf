"""The list of commands, and the one place where errors become messages."""

import functools
import gc
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Annotated, Any

import typer

from arcloop.errors import ArcloopError, describe
from arcloop.system.invocation import ThisProcess
from arcloop_cli.help import Command, Program
from arcloop_cli.lifetime import own_temporary_folder, tidy_when_terminated
from arcloop_cli.options import Home
from arcloop_cli.terminal import fail

_PANELS = {
    "Run": ("up", "dashboard", "serve", "worker", "connect", "reconfigure", "script", "doctor", "secret"),
    "Corpora": ("import", "export", "convert", "config", "relabel", "agreement", "audit"),
    "Leading a team": ("people", "disputes", "settle", "findings", "checklist", "recover", "archive", "erase"),
    "The loop": ("status", "retrain", "cancel", "rollback", "trust", "set", "backup", "restore"),
    "Models": ("predict", "train", "evaluate", "simulate", "pretrain", "distil", "export-model", "fetch-encoder"),
}


def _noting_its_place(command: Callable[..., None]) -> Callable[..., None]:
    """Remember the command's home and project, for any further command that its messages name."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        home = arguments.get("home") or os.environ.get("ARCLOOP_HOME")
        ThisProcess.home = Path(home).expanduser().resolve() if home else None
        ThisProcess.project = arguments.get("project")
        command(**arguments)

    return run


app = typer.Typer(
    cls=Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _panel, _names in _PANELS.items():
    for _name in _names:
        _module = import_module(f"arcloop_cli.commands.{_name.replace('-', '_')}{'_' * (_name == 'import')}")
        app.command(_name, cls=Command, rich_help_panel=_panel)(_noting_its_place(_module.command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"arcloop {installed_version('arcloop')}")
        raise typer.Exit


@app.callback()
def _common(
    home: Home = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Suggests mentions and arcs in Label Studio, learns from the corrections, and exports gold BRAT."""
    if home:
        os.environ["ARCLOOP_HOME"] = str(home)


def main() -> None:
    """Run the command line. An error ends it with a message and status 1, never with a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label or a title may be beyond the locale
    gc.set_threshold(50_000)  # at Python's own, a result of thousands of regions costs more to collect than to read
    try:
        with tidy_when_terminated(), own_temporary_folder():
            app(prog_name="arcloop")
    except Exception as error:
        if os.environ.get("ARCLOOP_DEBUG"):
            raise
        expected = isinstance(error, ArcloopError | OSError)
        fail(
            describe(error)
            if expected
            else f"Unexpected {describe(error)}: {error}. Set ARCLOOP_DEBUG=1 for the traceback."
        )
        sys.exit(1)
