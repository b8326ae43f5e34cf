"""`arcloop up`, and the demo projects in a real browser."""

import json
import re
import shutil
import signal
import socket
from dataclasses import replace

import httpx
import pytest

from arcloop.api import load
from arcloop.document import Mention, Span
from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import light_starters
from arcloop_cli.up.supervisor import answers, arcloop
from arcloop_labelstudio.client import studio_of
from editor import Editor, expect, local_page
from samples import content
from servers import clean_environment, free_port, running_up, suggested_tasks, wait_for


def correct_in_browser(editor, studio, project, starter, name, delete, add):
    """Returns the document that the edits should give."""
    task = next(task for page, _ in studio.task_pages(project) for task in page if task["data"]["name"] == name)
    suggested = load(starter).annotate(task["data"]["text"])
    editor.open(project, task["id"])
    fragments = [suggested.text[start:end] for mention in suggested.mentions for start, end in mention.fragments]
    assert sorted(editor.highlighted()) == sorted(fragments)
    n_links = sum(len(mention.fragments) - 1 for mention in suggested.mentions)
    expect(editor.arc_labels).to_have_count(len(suggested.relations) + n_links)
    editor.delete(delete)
    editor.mark(add, "1")
    start = suggested.text.index(add)
    kept = [mention for mention in suggested.mentions if suggested.text_of(mention) != delete]
    assert len(kept) == len(suggested.mentions) - 1
    return suggested.annotated(
        [*kept, Mention(label=kept[0].label, fragments=(Span(start, start + len(add)),))], suggested.relations
    )


def check_printed_links(chromium, output, settings, studio, project):
    """Each is opened in a new browser."""
    assert settings.secret not in output
    with local_page(chromium) as page:
        page.goto(re.search(r"Dashboard +(\S+)", output)[1])
        page.get_by_role("link", name="Chemistry").click()
        assert page.url == f"{settings.backend_url}/projects/{project}"

    first = min(suggested_tasks(studio, project), key=lambda task: task["suggestion"]["score"])
    with local_page(chromium) as page:
        editor = Editor(
            page,
            settings.label_studio_url,
            settings.label_studio_password,
            re.search(rf"\S+/projects/{project}/\S+", output)[0],
        )
        expect(editor.regions.first).to_be_visible()
        expect(page.locator(".lsf-htx-richtext")).to_contain_text(first["data"]["text"].splitlines()[1][:60])
        assert page.evaluate("localStorage['dm:labelstream:mode']") == "all"  # so it keeps to the queue and its locks


@pytest.mark.studio
@pytest.mark.skipif(len(light_starters()) < 2, reason="a starter's folder has been deleted")
def test_up_gives_suggestions_that_can_be_corrected_and_exported(
    studio_installed, redis_installed, chromium, cli, tmp_path
):
    home = tmp_path / "home"
    with running_up(arcloop(), home) as (up, settings), studio_of(settings) as studio, local_page(chromium) as page:
        demos = json.loads((home / "demo-projects.json").read_text())
        check_printed_links(chromium, (home / "output").read_text(), settings, studio, demos["chemistry"])
        editor = Editor(page, settings.label_studio_url, settings.label_studio_password)
        chemistry = correct_in_browser(
            editor, studio, demos["chemistry"], "chemistry", "reduction", "brine", "ice bath"
        )
        assert {"rxn", "workup", "same"} <= set(editor.arc_labels.all_text_contents())
        editor.submit()
        oncology = correct_in_browser(
            editor, studio, demos["oncology-es"], "oncology-es", "piel", "linfoma de Hodgkin", "lunar"
        )
        editor.type_code(editor.result()[-1]["id"], "8720/0")
        oncology = oncology.annotated(replace(m, code=m.code or "8720/0") for m in oncology.mentions)
        editor.submit()
        for starter, expected in (("chemistry", chemistry), ("oncology-es", oncology)):
            cli("export", "--project", demos[starter], "--out", tmp_path / starter, "--strict")
            assert list(map(content, read_corpus(tmp_path / starter).documents())) == [content(expected)]
        editor.open(demos["chemistry"])  # the labelling stream has suggestions too
        report = cli("doctor").out
        assert "FAIL" not in report and "ok    Editor's script" in report
        tips = httpx.get(f"{settings.label_studio_url}/heidi-tips", trust_env=False)  # Label Studio's would redirect
        assert tips.status_code == 404
        cli("erase", "--project", erased := demos["clinical-es"], "--confirm", erased)
        cli("backup", tmp_path / "backup")
        next(child for child in up.children() if "serve" in child.cmdline()).kill()
        wait_for(lambda: "started again" in (home / "output").read_text() and answers(settings.backend_url))
    logs = "".join(path.read_text() for path in (home / "logs").iterdir())
    assert not any(
        secret in logs for secret in (settings.secret, settings.label_studio_token, "borohydride", "Traceback")
    )

    # A second start, from the backup, on other ports and with no Redis on PATH, reuses everything.
    shutil.rmtree(home)
    cli("restore", tmp_path / "backup")
    bare = clean_environment() | {"PATH": "/nonexistent"}
    with running_up(arcloop(), home, ending=signal.SIGKILL, environment=bare) as (_, again), studio_of(again) as studio:
        assert again.label_studio_password == settings.label_studio_password and len(studio.projects()) == len(
            light_starters()
        )
        assert "in a child process" in (home / "output").read_text() and "FAIL" not in cli("doctor").out
        assert "export PATH=" in (home / "output").read_text()
        status = {p["id"]: (p["corrected"], p["lost"]) for p in json.loads(cli("status", "--json").out)["projects"]}
        untouched = {number: (0, 0) for number in demos.values() if number != erased}
        assert status == untouched | {demos["chemistry"]: (1, 0), demos["oncology-es"]: (1, 0)}
        assert studio.call("GET", "/api/webhooks/", project=erased) == []
        assert [hook["url"] for hook in studio.call("GET", "/api/webhooks/", project=demos["chemistry"])] == [
            f"{again.backend_url}/webhook"
        ]


def test_a_busy_port_is_named_with_its_flag(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        message = cli("up", "--studio-port", port, "--port", free_port(), code=1).err
    assert f"Port {port} is already in use" in message and "--studio-port" in message
