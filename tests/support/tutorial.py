"""Following docs/tutorial.md on a real `arcloop up`, with a script in the annotators' place."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from arcloop_cli.up.supervisor import arcloop
from arcloop_labelstudio.client import studio_of
from samples import ROOT
from servers import clean_environment, running_up, suggested_tasks

PAGE = ROOT / "docs/tutorial.md"


def blocks(step, language):
    """The fenced blocks under a step's heading."""
    [section] = [part for part in PAGE.read_text().split("\n## ") if part.startswith(f"{step}. ")]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def assert_shown(step, output):
    """Each line of output that the step quotes was printed. An ellipsis stands for anything."""
    for line in "".join(blocks(step, "text")).splitlines():
        assert re.search(".*".join(map(re.escape, line.split("…"))), output), f"{line!r} is not in:\n{output}"


class Reader:
    """Someone in the second terminal, whose `~` is `user`."""

    def __init__(self, user, settings, studio):
        self.folder, self.settings, self.studio, self.steps_done = user / "tutorial", settings, studio, {1}
        self._environment = clean_environment() | {"HOME": str(user)}
        self._clone = user / "clone"
        self._clone.mkdir()
        (self._clone / "docs").symlink_to(ROOT / "docs")
        (self._clone / ".venv").symlink_to(Path(sys.executable).parents[1])

    def follow(self, step):
        """Run the step's commands as they stand on the page, and return what they print."""
        script = "".join([blocks(1, "sh")[1], *blocks(step, "sh")])
        done = subprocess.run(
            ["bash", "-ec", script], cwd=self._clone, env=self._environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert_shown(step, done.stdout)
        self.steps_done.add(step)
        return done.stdout

    def annotate(self):
        """Accept every suggestion. A colleague does two tasks too, and deletes an arc from one of them."""
        colleague = self.studio.call("POST", "/api/users/", {"email": "colleague@example.com", "username": "colleague"})
        for index, task in enumerate(suggested_tasks(self.studio, 1)):
            suggestion, address = task["suggestion"], f"/api/tasks/{task['id']}/annotations/"
            sent = {"result": suggestion["result"], "parent_prediction": suggestion["id"], "lead_time": 55 + index % 5}
            if index < 2:
                arc = next(item for item in sent["result"] if item["type"] == "relation")
                theirs = [item for item in sent["result"] if index == 0 or item is not arc]
                self.studio.call("POST", address, sent | {"result": theirs, "completed_by": colleague["id"]})
            self.studio.call("POST", address, sent)


@contextmanager
def started(user, **settings):
    """Step 1, on free ports. `make up` is `arcloop up` once everything is installed."""
    assert blocks(1, "sh")[0] == 'make up ARGS="--home ~/tutorial/home --no-demo"\n'
    environment = clean_environment() | {f"ARCLOOP_{name.upper()}": str(value) for name, value in settings.items()}
    home = user / "tutorial/home"
    with running_up(arcloop(), home, "--no-demo", environment=environment) as (_, found), studio_of(found) as studio:
        assert_shown(1, (home / "output").read_text())
        yield Reader(user, found, studio)
