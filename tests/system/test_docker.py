"""The Compose files, checked by Compose itself, and their commands run without containers."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from arcloop_cli.up.studio_environment import launch
from arcloop_cli.up.supervisor import Part, answers, arcloop, tethered
from events import annotated
from samples import ROOT, files_of, garden
from servers import REDIS, clean_environment, free_port, lacking, stop, wait_for

DOCKER = ROOT / "docker"


@pytest.fixture
def services(tmp_path):
    def works(command):
        return (
            shutil.which(command[0])
            and subprocess.run([*command, "version"], capture_output=True, check=False).returncode == 0
        )

    candidates = [os.environ.get("ARCLOOP_TEST_COMPOSE", "docker-compose")], ["docker", "compose"]
    if not (compose := next(filter(works, candidates), None)):
        lacking("Docker Compose is not installed")
    folder = shutil.copytree(DOCKER, tmp_path / "docker", ignore=shutil.ignore_patterns(".env", "corpora"))
    subprocess.run([folder / "make-env.sh"], check=True)
    assert (folder / ".env").stat().st_mode & 0o077 == 0

    def read(*files):
        command = [*compose, *(part for name in files for part in ("-f", name)), "config", "--format", "json"]
        return json.loads(
            subprocess.run(command, cwd=folder, env=clean_environment(), check=True, capture_output=True).stdout
        )["services"]

    return read


def test_the_files_are_valid_and_publish_only_to_loopback(services):
    cpu, gpu = services("compose.yaml"), services("compose.yaml", "compose.gpu.yaml")
    assert set(cpu) == {"backend", "worker", "script", "label-studio", "postgres", "redis"}
    assert {port["host_ip"] for service in cpu.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    [alias] = cpu["backend"]["networks"]["default"]["aliases"]
    assert "." in alias and alias in cpu["worker"]["environment"]["ARCLOOP_BACKEND_URL"]
    assert gpu["worker"]["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    assert not {cpu[name]["image"] for name in cpu if "build" in cpu[name]} & {gpu[name]["image"] for name in gpu}
    [working_directory] = re.findall(r"^WORKDIR (.+)", (DOCKER / "Dockerfile").read_text(), re.MULTILINE)
    for name in ("backend", "worker"):  # a worker reads the base corpus and the terminology
        [shared] = [Path(volume["source"]) for volume in cpu[name]["volumes"] if volume["target"] == working_directory]
        assert shared.stat().st_uid == int(gpu[name]["build"]["args"]["USER_ID"]) != 0
    stages = {stage.split("\n")[0]: stage for stage in (DOCKER / "Dockerfile").read_text().split("FROM base AS ")}
    assert all("\nUSER arcloop\n" in stages[found["worker"]["build"]["target"]] for found in (cpu, gpu))


def test_label_studio_waits_for_the_folder_that_up_would_give_it(services, cli, tmp_path):
    found = services("compose.yaml")
    writer, studio = found["script"], found["label-studio"]
    [written] = writer["volumes"]
    [mounted] = [volume for volume in studio["volumes"] if volume["source"] == written["source"]]
    assert studio["depends_on"]["script"]["condition"] == "service_completed_successfully"
    assert writer["command"] == ["script", written["target"]] and not writer.get("environment")
    assert f"-o arcloop -m 755 {written['target']}" in (DOCKER / "Dockerfile").read_text()
    cli("script", tmp_path / "script")
    _, of_up = launch(Path("label-studio"), tmp_path / "data", 0, "", "")
    assert files_of(tmp_path / "script") == files_of(Path(of_up["PYTHONPATH"]))
    assert all(file.stat().st_mode & 0o004 for file in (tmp_path / "script").iterdir())
    assert studio["environment"]["PYTHONPATH"] == mounted["target"]
    assert studio["environment"]["DJANGO_SETTINGS_MODULE"] == of_up["DJANGO_SETTINGS_MODULE"]


def test_the_entry_commands_and_health_checks_work_natively(services, postgres_url, redis_installed, tmp_path):
    found, port, redis_port = services("compose.yaml"), str(free_port()), str(free_port())
    environment = clean_environment() | found["backend"]["environment"]
    environment |= {
        "ARCLOOP_HOME": str(tmp_path / "data"),
        "ARCLOOP_DATABASE_URL": postgres_url,
        "ARCLOOP_REDIS_URL": environment["ARCLOOP_REDIS_URL"].replace("redis:6379", f"127.0.0.1:{redis_port}"),
        "ARCLOOP_LABEL_STUDIO_URL": "",
    }
    here = {"0.0.0.0": "127.0.0.1", "9090": port}
    commands = {
        name: arcloop(*(here.get(part, part) for part in found[name]["command"])) for name in ("worker", "backend")
    }
    commands["redis"] = tethered([REDIS, *found["redis"]["command"][1:], "--port", redis_port, "--bind", "127.0.0.1"])

    def healthy(command):
        return subprocess.run(command, env=environment, capture_output=True, check=False).returncode == 0

    worker_check = arcloop(*found["worker"]["healthcheck"]["test"][2:])
    image_check = json.loads(
        (DOCKER / "Dockerfile").read_text().split("    CMD ")[1].split("\n")[0].replace("9090", port)
    )
    assert not healthy(worker_check)
    parts = [Part(name, command, environment, tmp_path / name) for name, command in commands.items()]
    try:
        parts[1].wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        wait_for(lambda: healthy(worker_check) and healthy([arcloop()[0], *image_check[1:]]))
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", auth=("arcloop", environment["ARCLOOP_SECRET"]), trust_env=False
        ) as http:
            http.post("/webhook", json=annotated(garden(1)[0], 1, was_cancelled=True)).raise_for_status()
            http.post("/train", json={"project": 1}).raise_for_status()
            wait_for(lambda: "No correction had a mention" in http.get("/projects/1").text)  # the worker said so
    finally:
        for part in parts:
            stop(part)
    assert [part.process.returncode for part in parts] == [0, 0, 0]
