import gc
import os
import shutil
import sys
from typing import NamedTuple

import hypothesis
import pytest
import torch

import servers
from arcloop_cli.main import main
from arcloop_projects.store.database import Database
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import garden
from servers import lacking

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("ARCLOOP_TEST_EXAMPLES", 150)),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
torch.set_num_threads(1)
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for the processes that tests start
servers.Stack.forks = True

TINY_RECIPE = """
encoders = ["light", "light"]
[network]
n_rows = 1024
hidden_width = 32
n_layers = 1
pair_width = 32
dropout = 0.1
empty_share = 1.0
[training]
epochs = 1
min_steps = 120
batch_words = 150
learning_rate = 8e-3
"""
TINY_ENCODER = "google/bert_uncased_L-2_H-128_A-2"
# Each xdist worker takes the next file when it is free. With the long ones first, the workers end together.
SLOW_FIRST = (
    "tests/system/test_studio.py",
    "tests/system/test_loop.py",
    "tests/system/",
    "tests/releases/",
    "tests/trainer/",
    "tests/core/",
    "",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [item.nodeid.startswith(start) for start in SLOW_FIRST].index(True))
    gc.freeze()  # or each full collection would walk torch and all of the tests again


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("ARCLOOP_") and not name.startswith("ARCLOOP_TEST_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ARCLOOP_HOME", str(tmp_path / "home"))


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process. Unless `code` says otherwise, it must succeed."""

    def run(*arguments, code=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["arcloop", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        ran = Ran(ended.value.code or 0, *capsys.readouterr())
        assert ran.code == code and "Unexpected" not in ran.err, ran.out + ran.err
        return ran

    return run


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY_RECIPE)
    return path


@pytest.fixture(scope="session")
def garden_model(tmp_path_factory, tiny_recipe):
    folder = tmp_path_factory.mktemp("models") / "garden"
    train(make_plan(read_recipe(str(tiny_recipe)), garden(30)), folder, device="cpu")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder():
    from arcloop.errors import EncoderUnavailable
    from arcloop.neural.encoders.transformer import load_pretrained

    for name in (TINY_ENCODER, "sentence-transformers/all-MiniLM-L6-v2"):
        try:
            load_pretrained(name)
        except EncoderUnavailable:
            continue
        return name
    return lacking(f"the encoder {TINY_ENCODER} cannot be downloaded")


@pytest.fixture(scope="session")
def postgres():
    if not servers.POSTGRES:
        lacking("PostgreSQL's initdb is not installed")
    with servers.Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    return (
        request.getfixturevalue("postgres_url")
        if request.param == "postgres"
        else f"sqlite:///{tmp_path}/home/arcloop.db"
    )


@pytest.fixture
def database(database_url):
    opened = Database(database_url)
    yield opened
    opened.close()


@pytest.fixture
def redis_installed():
    if not servers.REDIS:
        lacking("redis-server is not installed")


@pytest.fixture(scope="session")
def studio_installed():
    if not servers.studio_program():
        lacking("Label Studio is not installed; `make up` or `make studio` installs it")


@pytest.fixture(scope="session")
def studio(studio_installed, tmp_path_factory):
    started = servers.Studio(tmp_path_factory.mktemp("studio"))
    yield started
    servers.stop(started.part)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (
        program := os.environ.get("ARCLOOP_TEST_CHROMIUM")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
    ):
        lacking("chromium is not on PATH; ARCLOOP_TEST_CHROMIUM may name it")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser
        browser.close()
