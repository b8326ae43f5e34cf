"""Making the commands that messages name work as they are printed.

A message anywhere in Arcloop names a command plainly, in backticks: `arcloop status`. Whatever shows the message to a
person passes it through `runnable`, which adds what that person would otherwise have to know: where the program is,
the home folder, and the project.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

TAKE_PROJECT = frozenset(
    {
        "agreement",
        "archive",
        "audit",
        "cancel",
        "checklist",
        "connect",
        "disputes",
        "erase",
        "export",
        "findings",
        "people",
        "reconfigure",
        "retrain",
        "rollback",
        "set",
        "settle",
        "status",
        "trust",
    }
)
TAKE_HOME = TAKE_PROJECT | {"backup", "dashboard", "doctor", "import", "restore", "secret", "serve", "up", "worker"}
_COMMAND = re.compile(r"`arcloop ([a-z]+)((?: [^`\n]*)?)`")


def program() -> str:
    """How to start this very installation from a shell: `make up` does not put it on the PATH."""
    own = Path(sys.executable).with_name("arcloop")
    if not own.exists():  # as after `pip install --user`, which puts it elsewhere
        return f"{shlex.quote(sys.executable)} -m arcloop_cli"
    on_path = shutil.which("arcloop")
    return "arcloop" if on_path and os.path.samefile(on_path, own) else shlex.quote(str(own))


def runnable(message: str, *, home: Path | None = None, project: int | str | None = None) -> str:
    """The message with each of its commands completed. Flags that a command already has are kept."""

    def completed(match: re.Match[str]) -> str:
        name, arguments = match.groups()
        given = arguments.split()
        if name in TAKE_PROJECT and project is not None and "--project" not in given:
            arguments += f" --project {shlex.quote(str(project))}"
        elif name == "connect" and "--project" not in given:
            arguments += " --project ID"
        if name in TAKE_HOME and home is not None and "--home" not in given:
            arguments += f" --home {shlex.quote(str(home))}"
        return f"`{program()} {name}{arguments}`"

    return _COMMAND.sub(completed, message)


class ThisProcess:
    """The home and the project that the running command was given, for its terminal and its log."""

    home: Path | None = None
    project: int | str | None = None

    @classmethod
    def runnable(cls, message: str) -> str:
        """The message, with commands that reach the same home and project."""
        return runnable(message, home=cls.home, project=cls.project)
