"""One backend and one page, with the script or without it, for each file of tests of the editor."""

import pytest

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from editor import OTHER_HOST, Editor, StockEditor, local_page
from servers import Stack

WINDOW = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack"), min_corrections=1000) as started:
        yield started


@pytest.fixture(scope="module")
def _editor(studio, chromium):
    """It reaches Label Studio under a name that neither that nor the backend knows."""
    with local_page(chromium, viewport=WINDOW) as page:
        yield Editor(page, studio.url.replace("127.0.0.1", OTHER_HOST), studio.password)


@pytest.fixture
def editor(_editor):
    yield _editor
    assert not _editor.failures(), "the script stepped aside"


@pytest.fixture
def stock(_editor):
    with StockEditor.instead_of(_editor) as without_script:
        yield without_script


@pytest.fixture
def run(cli, stack, studio, monkeypatch):
    """A command on the running backend's home, for one project."""
    for name in ("ARCLOOP_HOME", "ARCLOOP_BACKEND_URL"):
        monkeypatch.setenv(name, stack.environment[name])
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_URL", studio.url)
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_TOKEN", studio.token)
    return lambda command, project, *others, **expected: cli(command, "--project", project, *others, **expected)


@pytest.fixture
def task_of(studio):
    """A new project and its one task, which has the document as a suggestion, or as an annotation."""

    def make(config, document, kind="predictions"):
        project, result = studio.new_project(config), write_result(document, read_config(config))
        extra = {"model_version": "v"} if kind == "predictions" else {"ground_truth": False, "lead_time": 60}
        data = {"text": document.text, "name": "a"}
        studio.api.import_tasks(project, [{"data": data, kind: [{"result": result, **extra}]}])
        return project, studio.tasks(project)[0]["id"]

    return make
