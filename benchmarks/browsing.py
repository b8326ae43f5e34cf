"""What the benchmarks in a browser share: a backend, the real Label Studio, and its editor in Chromium."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, local_page
from servers import Stack, Studio, stop


@contextmanager
def logged_in(width: int, height: int, init_script: str = "") -> Iterator[tuple[Stack, Studio, Editor]]:
    """The backend starts no run by itself. `init_script` is run in every page."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(Path(scratch), min_corrections=1000) as stack,
        sync_playwright() as playwright,
    ):
        studio = Studio(Path(scratch, "studio"))
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            with local_page(browser, viewport={"width": width, "height": height}) as page:
                if init_script:
                    page.add_init_script(init_script)
                yield stack, studio, Editor(page, studio.url, studio.password)
        finally:
            stop(studio.part)
