"""Follow docs/tutorial.md to its end, with a real retraining, and retake its pictures."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, expect, local_page
from servers import suggested_tasks, wait_for
from tutorial import Reader, started

IMAGES = Path(__file__).parents[1] / "docs/images"


def follow(reader: Reader, page: Page) -> None:
    """Prints what the commands print, to compare with the page."""
    print(reader.follow(2))
    page.set_content((reader.folder / "preview.html").read_text())
    page.screenshot(path=IMAGES / "tutorial-preview.png")

    print(imported := reader.follow(3))
    suggested_tasks(reader.studio, 1)
    editor = Editor(page, reader.settings.label_studio_url, reader.settings.label_studio_password, imported.split()[-1])
    expect(editor.regions.first).to_be_visible()
    page.wait_for_timeout(2000)  # the arcs are drawn last
    page.screenshot(path=IMAGES / "tutorial-task.png")

    reader.annotate()
    page.goto(reader.follow(5).split()[-1])
    project = f"{reader.settings.backend_url}/projects/1"
    wait_for(lambda: page.wait_for_timeout(5000) or "<td>v1</td>" in page.request.get(project).text(), 1800)
    page.goto(project)
    page.screenshot(path=IMAGES / "tutorial-dashboard.png")
    for step in (5, 6, 7, 8):
        print(reader.follow(step))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as user, started(Path(user)) as team, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with local_page(browser, viewport={"width": 1280, "height": 640}) as tab:
            follow(team, tab)
