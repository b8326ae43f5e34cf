"""Arcloop as it is installed: from a wheel, from git, and with the label-studio-ml extra."""

import doctest
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import pytest
import typer
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import arcloop.api
from arcloop.models.catalogue import starters
from arcloop.settings import Settings
from arcloop_cli.main import app
from arcloop_cli.up.supervisor import Part, answers, tethered
from events import annotated, event, predict_body
from samples import GARDEN, ROOT, garden
from servers import Stack, clean_environment, free_port, lacking, running_up, stop, wait_for

needs_starters = pytest.mark.skipif(len(starters()) < 2, reason="a starter's folder has been deleted")


def run(*command, **options):
    environment = {name: value for name, value in clean_environment().items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, check=False, **options
    )
    if (
        done.returncode
        and "uv" in command
        and re.search("dns error|Failed to fetch|error sending request", done.stderr)
    ):
        lacking("the package index cannot be reached")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, requirement):
    """A new environment. Only torch is lent from this one, by links: it is gigabytes in its default build."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/*/site-packages")
    torch = importlib.metadata.distribution("torch")
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (shutil.copytree if name.endswith(".dist-info") else os.symlink)(torch.locate_file(name), packages / name)
    run(
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        folder / "bin/python",
        requirement,
        f"torch=={torch.version}",
        cwd=folder,
    )
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@needs_starters
@pytest.mark.studio
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_arcloop_predicts_and_comes_up(source, wheel, studio_installed, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    programs = install(tmp_path / "env", wheel if source == "wheel" else f"arcloop @ git+{ROOT.as_uri()}")
    [installed] = (tmp_path / "env").glob("lib/*/site-packages/arcloop/domains/chemistry/starters")
    if source == "git":  # the research-only starter may be deleted
        shutil.rmtree(installed / "chemistry")
    (tmp_path / "case.txt").write_text("La biopsia confirma un melanoma.")
    run(programs / "arcloop", "predict", "case.txt", "--model", "oncology-es", "--out", "out", cwd=tmp_path)
    assert "MORFOLOGIA_NEOPLASIA 23 31\tmelanoma" in (tmp_path / "out/case.ann").read_text()
    environment = {name: value for name, value in clean_environment().items() if name != "PYTHONPATH"}
    with running_up([programs / "arcloop"], tmp_path / "home", environment=environment) as (_, settings):
        page = httpx.get(settings.backend_url, auth=("arcloop", settings.secret), trust_env=False).text
        assert "Oncología" in page and ("Chemistry" in page) == (source == "wheel")


def test_the_label_studio_ml_adapter_serves_and_trains(wheel, garden_model, tiny_recipe, tmp_path):
    programs, port = install(tmp_path / "env", f"arcloop[label-studio-ml] @ {wheel.as_uri()}"), free_port()
    script = (
        "from label_studio_ml.model import LabelStudioMLBase; from arcloop_backend import adapter; import flask;"
        "assert flask.__version__ == '1.1.2' and issubclass(adapter.ArcloopModel, LabelStudioMLBase);"
        f"adapter.ArcloopModel().fit((), event='ANNOTATION_CREATED', data={annotated(garden(1)[0], 1)!r});"
        f"import waitress; waitress.serve(adapter.create_app(), listen='127.0.0.1:{port}')"
    )
    stack = Stack(tmp_path, model=garden_model, recipe=tiny_recipe, secret="sesame")
    stack.environment.pop("PYTHONPATH", None)
    server = Part("adapter", tethered([programs / "python", "-c", script]), stack.environment, tmp_path / "adapter.log")
    try:
        server.wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        stack.http.base_url = f"http://127.0.0.1:{port}"
        assert stack.http.post("/predict", json={}).status_code == 401
        stack.http.auth = ("arcloop", "sesame")
        assert "expected an object" in stack.http.post("/predict", json=[]).json()["error"]
        [found] = stack.post("/predict", predict_body([garden(1)[0].text]))["results"]
        assert "cuts" in json.dumps(found) and stack.post("/setup", {"project": "1.0", "schema": GARDEN}) == {
            "model_version": found["model_version"]
        }
        stack.post("/webhook", annotated(garden(2)[1], 2))
        stack.post("/webhook", event("START_TRAINING"))
        assert stack.status(1)["corrected"] == 2
        wait_for(lambda: any(job["kind"] == "member" for job in stack.status(1)["jobs"]))
    finally:
        stop(server)
        stack.__exit__()


def test_the_pins_install_on_debian_12s_own_python():
    pins = [
        Requirement(line.partition("#")[0])
        for line in (ROOT / "constraints.txt").read_text().splitlines()
        if line[:1].isalpha()
    ]
    names = {canonicalize_name(pin.name) for pin in pins if not pin.marker}
    needs = {found.name: found.metadata.get("Requires-Python", "") for found in importlib.metadata.distributions()}
    assert [
        name for name, need in needs.items() if canonicalize_name(name) in names and "3.11.2" not in SpecifierSet(need)
    ] == []


def test_help_imports_nothing_heavy():
    loaded = run(sys.executable, "-c", "import sys, arcloop_cli.main; print(*sys.modules)").split()
    assert not {"torch", "transformers", "sqlalchemy", "flask", "numpy"} & set(loaded)


@needs_starters
def test_the_documented_python_examples_run():
    results = doctest.testmod(arcloop.api), doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert all(result.attempted and not result.failed for result in results)


def test_the_reference_names_every_command_flag_and_setting():
    reference = (ROOT / "docs/commands.md").read_text()
    shared = next(part for part in reference.split("\n\n") if part.startswith("Every command that reads documents"))
    for name, command in typer.main.get_command(app).commands.items():
        row = next(line for line in reference.splitlines() if re.match(f"[|] `{name}[` ]", line)) + shared
        flags = [parameter for parameter in command.params if parameter.opts[0].startswith("--")]
        assert [p.opts for p in flags if not any(flag in row for flag in p.opts + p.secondary_opts)] == [], name
    assert [name for name in Settings.model_fields if f"`{name}`" not in reference] == []
