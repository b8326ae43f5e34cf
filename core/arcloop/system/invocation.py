"""Making the commands that messages name work as they are printed.

A message anywhere in Arcloop names a command plainly, in backticks: `arcloop status`. Whatever shows the message to a
person passes it through `runnable`, which adds the home folder and the project.
"""

import re
import shlex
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
        "export-model",
        "findings",
        "people",
        "reconfigure",
        "recover",
        "relabel",
        "retrain",
        "rollback",
        "set",
        "settle",
        "status",
        "trust",
    }
)
TAKE_HOME = TAKE_PROJECT.union(
    {
        "backup",
        "convert",
        "dashboard",
        "doctor",
        "import",
        "predict",
        "restore",
        "script",
        "secret",
        "serve",
        "up",
        "worker",
    }
)
_COMMAND = re.compile(r"`arcloop ([a-z-]+)((?: [^`\n]*)?)`")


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
        return f"`arcloop {name}{arguments}`"

    return _COMMAND.sub(completed, message)


class ThisProcess:
    """The home and the project that the running command was given, for its terminal and its log."""

    home: Path | None = None
    project: int | str | None = None

    @classmethod
    def runnable(cls, message: str) -> str:
        """The message, with commands that reach the same home and project."""
        return runnable(message, home=cls.home, project=cls.project)
