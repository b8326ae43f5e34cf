"""Retake the pictures in docs/ from a real `arcloop up`, with a script in the annotator's place."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from arcloop_cli.supervisor import arcloop
from arcloop_labelstudio.client import studio_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from editor import Editor, local_page
from test_up import running_up

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running_up(arcloop(), Path(folder, "home")) as (_, settings),
        studio_of(settings) as studio,
        sync_playwright() as playwright,
        local_page(
            playwright.chromium.launch(executable_path=shutil.which("chromium")),
            viewport={"width": 1500, "height": 760},
        ) as page,
    ):
        editor = Editor(page, settings.label_studio_url, settings.label_studio_password)
        for starter, project in json.loads((settings.home / "demo-projects.json").read_text()).items():
            editor.open(project)
            page.wait_for_timeout(2000)
            page.screenshot(path=Path(__file__).parents[1] / f"docs/images/{starter}.png")
