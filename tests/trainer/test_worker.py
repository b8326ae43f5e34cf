"""How a worker hands jobs to its process, which a few lines of Python stand in for."""

import os
import sys
from pathlib import Path

import pytest

from arcloop.system.processes import start_child
from arcloop_trainer.dispatch import worker

ONE_JOB = "import os; os.read(0, 99); os.write(1, b'+.'); "


@pytest.mark.parametrize(
    ("second_job", "n_processes"),
    [
        pytest.param("os.read(0, 99); os.write(1, b'+.')", 1, id="done"),
        pytest.param("os.read(0, 99); os.write(1, b'+'); os._exit(1)", 1, id="cancelled or killed at work"),
        pytest.param("os.read(0, 99)", 2, id="sent just as the process ends"),
        pytest.param("pass", 2, id="sent after its end"),
    ],
)
def test_a_job_gets_a_new_process_only_if_the_last_one_never_took_it(monkeypatch, second_job, n_processes):
    started = []

    def start(_home):
        started.append(start_child([sys.executable, "-c", ONE_JOB + second_job], os.environ, replies=True))
        return started[-1]

    monkeypatch.setattr(worker, "_start_job_process", start)
    monkeypatch.setattr(worker._lane, "child", None)
    worker.perform("first")
    worker.perform("second")
    for child in started:
        child.stdin.close()
        child.stdout.close()
        child.wait()
    assert len(started) == n_processes


def test_a_job_yields_to_other_processes_and_to_other_sessions(monkeypatch):
    waiting = [sys.executable, "-c", "import os; os.read(0, 1)"]
    monkeypatch.setattr(worker, "start_child", lambda _, *given, **more: start_child(waiting, *given, **more))
    with worker._start_job_process(None) as child:
        assert os.getpriority(os.PRIO_PROCESS, child.pid) == min(19, os.nice(0) + 5)
        if (session := Path(f"/proc/{child.pid}/autogroup")).exists():
            assert session.read_text().split()[-1] == str(min(19, os.nice(0) + 5))
