"""What `make up` shows of its installers."""

import os
import pty
import subprocess
import sys

import pytest

from arcloop.errors import ArcloopError
from arcloop_cli.up import quietly, studio_environment

NOISY = "for n in range(500): print(f'Collecting scikit-learn=={n} (from x)', flush=True)"


def installing(log, script, **options):
    command = [sys.executable, "-I", "-S", quietly.__file__, "Installing", log, sys.executable, "-c", script]
    return subprocess.run(command, text=True, check=False, **(options or {"capture_output": True}))


def test_an_installers_output_goes_to_the_log(tmp_path):
    done = installing(tmp_path / "log", NOISY)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (0, "", 1)
    assert len((tmp_path / "log").read_text().splitlines()) == 500


def test_a_failure_names_the_log_and_quotes_its_end(tmp_path):
    done = installing(tmp_path / "log", f"{NOISY}\nraise SystemExit('No space left')")
    assert done.returncode == 1 and str(tmp_path / "log") in done.stderr and done.stderr.endswith("No space left\n")
    assert len(done.stderr.splitlines()) < 20


def test_a_terminal_sees_what_is_being_installed(tmp_path):
    screen, terminal = pty.openpty()
    installing(tmp_path / "log", f"{NOISY}\nimport time; time.sleep(1.2)", stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"Installing: collecting scikit-learn (" in shown.read(4096)


def test_label_studios_failed_installation_names_its_log(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(studio_environment, "_NEWEST_PYTHON", (3, 1))  # which uv cannot supply
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with pytest.raises(ArcloopError, match=r"(?s)could not be installed.*studio\.log:\nerror"):
        studio_environment.install(tmp_path / "studio")
    assert len(capfd.readouterr().err.splitlines()) == 1 and not (tmp_path / "studio/installed").exists()
