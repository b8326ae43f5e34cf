"""What `up` does before it says that all is up."""

import socket
import sys

import pytest

from arcloop.errors import ArcloopError
from arcloop_cli.up import stack, studio_environment
from arcloop_cli.up.supervisor import Part, supervise, tethered
from servers import free_port, stop


def test_a_failed_installation_shows_the_installers_own_words(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(studio_environment, "_NEWEST_PYTHON", (3, 1))  # which uv cannot supply
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with pytest.raises(ArcloopError, match="could not be installed"):
        studio_environment.install(tmp_path / "studio")
    assert "\nerror" in capfd.readouterr().err and not (tmp_path / "studio/installed").exists()


@pytest.fixture
def server(tmp_path):
    """Starts a part that is meant to serve on one port, and in fact serves on another or the same."""
    (tmp_path / "health").touch()
    parts = []

    def start(meant, used):
        command = tethered([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, used])
        parts.append(Part("Label Studio", command, {}, tmp_path / "log", port=meant))
        return parts[-1]

    yield start
    for part in parts:
        stop(part)


def test_a_part_is_up_only_if_it_is_the_one_that_answers_on_its_port(server):
    port = free_port()
    server(port, port).wait_until_serving()
    with pytest.raises(ArcloopError, match=f"Another program answers on port {port}"):
        server(port, free_port()).wait_until_serving()  # as Label Studio moves on from a busy port


def test_a_port_that_is_taken_during_a_restart_is_noticed(server):
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(ArcloopError, match="Another program"):
        supervise([server(other.getsockname()[1], free_port())])


def test_the_way_to_get_the_program_on_the_path_is_given_only_if_it_is_not_there(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    folder = stack.path_advice().partition("=")[2].removesuffix(':"$PATH"')
    monkeypatch.setenv("PATH", folder)
    assert stack.path_advice() is None
