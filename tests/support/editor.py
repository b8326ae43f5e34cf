"""Label Studio's editor, driven as an annotator would."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from arcloop_cli.up.studio_environment import LOGIN

expect.set_options(timeout=60_000)

_BOX_OF = """(words) => {
  const walker = document.createTreeWalker(document.querySelector('.lsf-htx-richtext'), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const at = walker.currentNode.data.indexOf(words);
    if (at < 0) continue;
    const range = document.createRange();
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + words.length);
    return range.getClientRects()[0].toJSON();
  }
}"""


@contextmanager
def local_page(browser, **options):
    """A page that reaches nothing beyond this machine. `page.blocked` lists what it tried."""
    context = browser.new_context(**{"viewport": {"width": 1500, "height": 950}, **options})
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.blocked = []

    def outside(url):
        return urlsplit(url).hostname != "127.0.0.1" or "heidi-tips" in url  # that route makes the server fetch

    context.route(outside, lambda route: (page.blocked.append(route.request.url), route.abort()))
    try:
        yield page
    finally:
        context.close()


class Editor:
    def __init__(self, page, url, password):
        self.page, self.url = page, url
        page.goto(f"{url}/user/login/")
        page.fill("input[name=email]", LOGIN)
        page.fill("input[name=password]", password)
        page.press("input[name=password]", "Enter")
        page.wait_for_url(lambda address: "/user/login" not in address)
        self.regions = page.locator(".lsf-htx-richtext .htx-highlight")
        self.arc_labels = page.locator(".relations-overlay text")

    def open(self, project, task=None):
        """A task by its id, or else the next one in the labelling stream."""
        self.page.goto(f"{self.url}/projects/{project}/data?" + (f"task={task}" if task else "labeling=1"))
        expect(self.regions.first).to_be_visible()

    def mark(self, words, hotkey):
        self.page.keyboard.press("Escape")
        self.page.keyboard.press(hotkey)
        box = self.page.evaluate(_BOX_OF, words)
        middle = box["top"] + box["height"] / 2
        self.page.mouse.move(box["left"] + 1, middle)
        self.page.mouse.down()
        self.page.mouse.move(box["right"] - 1, middle, steps=6)
        self.page.mouse.up()
        expect(self.regions.get_by_text(words, exact=True)).to_have_count(1)

    def delete(self, words):
        region = self.regions.filter(has_text=words)
        region.click()
        self.page.keyboard.press("Backspace")
        expect(region).to_have_count(0)

    def submit(self):
        with self.page.expect_response(lambda r: r.request.method == "POST" and "/annotations" in r.url) as sent:
            self.page.get_by_role("button", name="Submit").first.click()
        assert sent.value.status == 201, sent.value.text()
        return sent.value.json()
