"""Retake the pictures in docs/ from a real `arcloop up`, with a script in the annotators' place."""

import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from arcloop.settings import Settings
from arcloop_cli.up.supervisor import arcloop
from arcloop_labelstudio.client import LabelStudio, studio_of
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.writer import write_result

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, expect, local_page
from samples import ARCS, procedures
from servers import running_up

IMAGES = Path(__file__).parents[1] / "docs/images"
CONFIG = write_config(["ENTITY", "TIME"], ARCS)


def work_on_a_project(settings: Settings, studio: LabelStudio) -> int:
    """Two rounds of corrections to made-up texts that have a label the starter lacks."""

    def run(*arguments: object) -> None:
        subprocess.run(arcloop(*arguments, "--project", project, "--home", settings.home), check=True)

    documents, rng = procedures(60), random.Random(0)
    project = studio.create_project("Made-up procedures", CONFIG)["id"]
    studio.import_tasks(project, [{"data": {"text": d.text, "name": d.name}} for d in documents])
    colleague = studio.call("POST", "/api/users/", {"email": "second@example.com", "username": "second"})["id"]
    run("connect")
    run("set", "min_corrections=99")
    tasks = [task["id"] for page, _ in studio.task_pages(project) for task in page]
    for number, (task, document) in enumerate(zip(tasks[:36], documents, strict=False)):
        suggestion = studio.call("GET", f"/api/tasks/{task}/", project=project)["predictions"][-1]["id"]
        sent = {"parent_prediction": suggestion, "lead_time": rng.uniform(20, 40)}
        slip = document.annotated(document.mentions[:-2] + document.mentions[-1:], document.relations)
        if number in (3, 7):
            studio.call(
                "POST",
                f"/api/tasks/{task}/annotations/",
                {"result": write_result(document, read_config(CONFIG)), "completed_by": colleague, **sent},
            )
        studio.call(
            "POST",
            f"/api/tasks/{task}/annotations/",
            {"result": write_result(slip if number == 7 else document, read_config(CONFIG)), **sent},
        )
        if number in (14, 29):
            run("retrain", "--wait")
            run("audit", "--no-models")
    run("audit", "--no-models")
    return project


def hide_this_machine(page: Page, home: Path) -> None:
    """Take the temporary home and the host's name out of the page, as they mean nothing to a reader."""
    shown = page.inner_html("body").replace(f" --home {home}", "")
    shown = shown.replace(f"<b>{socket.gethostname()}-", "<b>host-")
    page.evaluate("shown => { document.body.innerHTML = shown }", shown)


def take_editor(editor: Editor, demos: dict[str, int]) -> None:
    page = editor.page
    page.set_viewport_size({"width": 1280, "height": 640})
    for starter in ("chemistry", "clinical-es", "oncology-es"):
        editor.open(demos[starter])
        if starter == "oncology-es":
            editor.press_on(page.locator(".arcloop-code").first)
            page.keyboard.type("mucinoso adeno")
            expect(page.locator(".arcloop-codes [aria-selected=true]")).to_contain_text("mucinoso")
        page.mouse.move(700, 20)
        page.wait_for_timeout(2000)
        page.screenshot(path=IMAGES / f"{starter}.png")


def take(page: Page, settings: Settings, studio: LabelStudio) -> None:
    editor = Editor(page, settings.label_studio_url, settings.label_studio_password)
    take_editor(editor, json.loads((settings.home / "demo-projects.json").read_text()))
    page.set_viewport_size({"width": 1280, "height": 700})
    page.goto(f"{settings.backend_url}/projects/{work_on_a_project(settings, studio)}")
    hide_this_machine(page, settings.home)
    page.screenshot(path=IMAGES / "dashboard.png", full_page=True)
    page.locator("#agreement a[href*='dispute?']").first.click()
    page.screenshot(path=IMAGES / "dispute.png", full_page=True)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running_up(arcloop(), Path(folder, "home")) as (_, found),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        options = {"http_credentials": {"username": "arcloop", "password": found.secret}}
        with studio_of(found) as api, local_page(browser, **options) as tab:
            take(tab, found, api)
