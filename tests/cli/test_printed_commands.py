"""Every command that a message names works as it is printed."""

import ast
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from arcloop.system.invocation import TAKE_HOME, TAKE_PROJECT, runnable
from arcloop_cli.main import app
from arcloop_projects.store.database import Database
from samples import ROOT
from servers import clean_environment

COMMANDS = typer.main.get_command(app).commands
PACKAGES = ("core", "labelstudio", "projects", "trainer", "backend", "cli")


def messages(path):
    """The strings of a module, but for its docstrings and help. What an f-string fills in becomes 1."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    aside = {id(node.value) for node in nodes if isinstance(node, ast.Expr) or getattr(node, "arg", "") == "help"}
    aside |= {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in nodes:
        if isinstance(node, ast.JoinedStr | ast.Constant) and id(node) not in aside:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "1" for part in parts)


def sources(pattern):
    return [path for package in PACKAGES for path in (ROOT / package).rglob(pattern)]


def named_commands():
    texts = [text for path in sources("*.py") if path.name != "invocation.py" for text in messages(path)]
    texts += [path.read_text() for path in sources("*.html")]
    return sorted({command for text in texts for command in re.findall(r"`arcloop [^`]*`", text)})


@pytest.mark.parametrize("named", named_commands())
def test_a_named_command_is_complete_once_it_is_printed(named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("FOLDER").mkdir()
    printed = runnable(named, home=Path("/a lab's home"), project=7).strip("`")
    name, *arguments = shlex.split(printed.removeprefix("arcloop"))
    if arguments != ["--help"]:
        given = COMMANDS[name].make_context(name, ["7" if w in ("ID", "TASK") else w for w in arguments]).params
        assert str(given.get("home", "/a lab's home")) == "/a lab's home"
        assert given.get("project", 7) is not None or name == "import"  # which makes a project


def test_no_page_names_a_command_without_completing_it():
    assert [path.name for path in sources("*.html") if "<code>arcloop " in path.read_text()] == []


def test_the_flags_are_added_to_exactly_the_commands_that_take_them():
    def taking(flag):
        return {name for name, command in COMMANDS.items() if any(flag in p.opts for p in command.params)}

    assert (taking("--home"), taking("--project") - {"import"}) == (TAKE_HOME, TAKE_PROJECT)


def test_advice_can_be_pasted_into_a_shell_that_does_not_know_the_home(cli, tmp_path):
    home = tmp_path / "the lab's home"
    Database(f"sqlite:///{home}/arcloop.db").close()
    [advice] = re.findall(r"`([^`]* doctor [^`]*)`", cli("status", "--home", home).out)
    pasted = subprocess.run(
        ["sh", "-c", advice.replace(" doctor ", " status ")],  # doctor would look for a backend
        env=clean_environment() | {"PATH": f"{Path(sys.executable).parent}:/bin"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "No project yet" in pasted.stdout


def test_the_program_is_named_plainly_and_a_given_flag_is_kept(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    assert runnable("`arcloop set --project 2`", project=3) == "`arcloop set --project 2`"


def test_a_completed_command_is_not_completed_twice():
    once = runnable("`arcloop audit`, then `arcloop config x`", home=Path("/h"), project=3)
    assert runnable(once, home=Path("/h"), project=3) == once and once.count("--home") == 1
