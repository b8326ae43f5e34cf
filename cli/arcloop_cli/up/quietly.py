"""Running an installer with one line of progress, while all that it prints goes to a log.

`make` runs this file as a script before anything is installed, so it uses the standard library alone:
    python quietly.py TITLE LOG COMMAND...
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

_STEP = re.compile(r"^\s*(Collecting|Downloading|Processing|Building) (?:\S*/)?([A-Za-z][\w.]*(?:-[A-Za-z][\w.]*)*)")
_SECONDS_BETWEEN_LINES = 30  # where a line cannot be redrawn, as in a CI log
_N_QUOTED_LINES = 12


def log_ending(log: Path) -> str:
    """Names the log, and quotes its last lines."""
    lines = log.read_text(errors="replace").splitlines()[-_N_QUOTED_LINES:]
    return "\n".join([f"The end of {log}:", *lines])


def _latest_step(log: Path) -> str:
    """What pip or uv is doing, in two words."""
    for line in reversed(log.read_text(errors="replace").splitlines()):
        if line.startswith(("Installing collected", "Prepared ")):
            return "unpacking"
        if step := _STEP.match(line):
            return f"{step[1].lower()} {step[2]}"
    return "starting"


def run_quietly(title: str, command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None) -> bool:
    """Whether the command succeeded. Its output is added to the log. It cannot outlast this call."""
    on_terminal, started = sys.stderr.isatty(), time.monotonic()
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        while True:
            try:
                return process.wait(0.5 if on_terminal else _SECONDS_BETWEEN_LINES) == 0
            except subprocess.TimeoutExpired:
                line = f"{title}: {_latest_step(log)} ({time.monotonic() - started:.0f} s)"
                shown = f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}" if on_terminal else f"{line}\n"
                print(shown, end="", file=sys.stderr, flush=True)
    finally:
        process.terminate()
        process.wait()
        if on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def main(title: str, log_name: str, *command: str) -> str | None:
    """Returns what went wrong, for `sys.exit`."""
    log = Path(log_name).resolve()
    log.write_bytes(b"")
    print(f"{title}. This takes a few minutes, once.", file=sys.stderr)
    try:
        return None if run_quietly(title, command, log) else f"{title} failed. {log_ending(log)}"
    except KeyboardInterrupt:
        return f"{title} was stopped. Run the same command to go on."


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
