import re

import pytest
import typer

from arcloop_cli.main import app
from servers import free_port

COMMANDS = typer.main.get_command(app).commands


def test_the_commands_stand_in_groups_with_whole_sentences(cli):
    printed = cli("--help").out
    groups = [part for part in printed.split("\n\n") if re.match(r"[\w ]+:\n", part) and "--version" not in part]
    names = [re.findall(r"^  ([a-z-]+)  ", group, re.MULTILINE) for group in groups]
    assert sorted(name for group in names for name in group) == sorted(COMMANDS)
    assert max(map(len, names)) <= 9 and all(group.strip().endswith(".") and "..." not in group for group in groups)


def test_every_flag_is_whole_and_explained_within_80_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name, command in COMMANDS.items():
        printed = cli(name, "--help").out
        assert max(map(len, printed.splitlines())) <= 80 and not re.search(r"<(bool|str|int|list|path)|…", printed)
        for parameter in command.params:
            assert parameter.help, (name, parameter.name)
            assert all(flag in printed for flag in parameter.opts + parameter.secondary_opts if flag.startswith("--"))


def test_doctor_finds_no_fault_where_no_project_was_ever_set_up(cli, tmp_path):
    printed = cli("doctor").out
    assert "FAIL" not in printed and "ok    Device" in printed and str(tmp_path / "home") in printed
    assert not (tmp_path / "home/arcloop.db").exists()


@pytest.mark.parametrize("setting", ["SECRET", "LABEL_STUDIO_URL"])
def test_doctor_misses_the_store_of_a_home_that_was_set_up(cli, monkeypatch, setting):
    monkeypatch.setenv("ARCLOOP_BACKEND_URL", nowhere := f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv(f"ARCLOOP_{setting}", nowhere)
    assert "FAIL  Store" in cli("doctor", code=1).out
