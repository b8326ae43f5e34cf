"""Printing. Results go to standard output; progress, warnings and errors to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from arcloop.errors import FormatError
from arcloop.problems.problem import Problem
from arcloop.system.invocation import ThisProcess

_QUIET_SECONDS = 10.0
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _text(value: object, style: str = "") -> Text:
    """Names and labels come from users' files, so they are never read as markup or escape codes."""
    return Text(_CONTROL.sub("\ufffd", str(value)), style)


def say(message: object = "", style: str = "") -> None:
    """Print a result. Commands in backticks are completed, so that they work as printed."""
    Console().print(_text(ThisProcess.runnable(str(message)), style), soft_wrap=True)


def note(message: object, style: str = "") -> None:
    """Like `say`, but to standard error."""
    Console(stderr=True).print(_text(ThisProcess.runnable(str(message)), style), soft_wrap=True)


def fail(message: str) -> None:
    """Print an error. It does not end the program."""
    note(f"Error: {message}", "red")


def print_json(value: object) -> None:
    """Print a result for programs to read."""
    print(json.dumps(value, indent=1))


def score(value: float | None) -> str:
    """A score to three places, or a dash if there is none."""
    return "-" if value is None else f"{value:.3f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header. Long cells are folded, never cut."""
    shown = Table(title=_text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        shown.add_column(name, overflow="fold")
    for row in rows:
        shown.add_row(*map(_text, row))
    Console(width=None if sys.stdout.isatty() else 200).print(shown)


def warn(problems: Iterable[Problem], *, strict: bool = False) -> None:
    """Print each distinct problem. With `strict`, raise afterwards if there was any."""
    distinct = list(dict.fromkeys(problems))
    for problem in distinct:
        note(f"{'Left out' if problem.skipped else 'Warning'}: {problem}", "yellow")
    if strict and distinct:
        raise FormatError(f"{len(distinct)} warning(s), so nothing was written (--strict).")


@contextmanager
def progress(title: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total=1, detail="")`. In a log file the bar becomes a line every ten seconds."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    last = time.monotonic()
    with Progress(*columns, console=console, disable=not console.is_terminal, transient=True) as bar:
        task = bar.add_task(title, total=None)

        def update(done: float, total: float = 1, detail: str = "") -> None:
            nonlocal last
            bar.update(task, completed=done, total=total, description=f"{title} {detail}".strip())
            if not console.is_terminal and time.monotonic() - last > _QUIET_SECONDS:
                last = time.monotonic()
                note(f"{title} {done / (total or 1):.0%} {detail}".strip())

        yield update


@contextmanager
def resumable_progress(title: str) -> Iterator[Callable[..., None]]:
    """`progress` for work that is saved as it goes. Ctrl-C is answered with how to go on."""
    try:
        with progress(title) as update:
            yield update
    except KeyboardInterrupt:
        note("Stopped. The same command goes on from what was last saved.")
        raise
