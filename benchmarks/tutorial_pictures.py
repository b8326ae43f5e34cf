"""Follow docs/tutorial.md on a real `arcloop up`, and retake its pictures."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, expect, local_page
from servers import suggested_tasks
from tutorial import Reader, started

IMAGES = Path(__file__).parents[1] / "docs/images"
VIEWPORT = {"width": 1280, "height": 640}


def take_preview(reader: Reader, page: Page) -> None:
    """After step 2."""
    page.set_content((reader.folder / "preview.html").read_text())
    page.wait_for_selector(".arcloop-name")
    page.screenshot(path=IMAGES / "tutorial-preview.png")


def take_task(reader: Reader, page: Page, link: str) -> None:
    """What the link of step 3 opens."""
    suggested_tasks(reader.studio, 1)
    editor = Editor(page, reader.settings.label_studio_url, reader.settings.label_studio_password, link)
    expect(editor.regions.first).to_be_visible(timeout=180_000)
    page.wait_for_timeout(2000)  # the arcs are drawn last
    page.screenshot(path=IMAGES / "tutorial-task.png")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as user,
        started(Path(user)) as team,
        sync_playwright() as playwright,
        local_page(playwright.chromium.launch(executable_path=shutil.which("chromium")), viewport=VIEWPORT) as tab,
    ):
        team.follow(2)
        take_preview(team, tab)
        take_task(team, tab, team.follow(3).split()[-1])
