"""Label Studio's editor, driven as an annotator would."""

import re
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from arcloop_cli.up.studio_environment import LOGIN
from arcloop_labelstudio.editor.script import SCRIPT_PATH

OTHER_HOST = "studio.localhost"  # this machine, under a name that Label Studio and the backend were not given
expect.set_options(timeout=60_000)

# The box of the character at an offset, scrolled into view if it is not. Label Studio shows a line break as a <br>.
_BOX_AT = """(offset) => {
  const walker = document.createTreeWalker(document.querySelector('.lsf-htx-richtext'));
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const letters = node.nodeType === Node.TEXT_NODE ? [...node.data] : node.tagName === 'BR' ? [''] : [];
    if (offset >= letters.length) { offset -= letters.length; continue; }
    const range = document.createRange();
    range.setStart(node, letters.slice(0, offset).join('').length);
    range.setEnd(node, letters.slice(0, offset + 1).join('').length);
    const box = () => [...range.getClientRects()].findLast(rect => rect.width) ?? range.getBoundingClientRect();
    if (box().top < 330 || box().bottom > innerHeight - 170) {
      let pane = node.parentElement;
      while (pane && !(pane.scrollHeight > pane.clientHeight && /auto|scroll/.test(getComputedStyle(pane).overflowY))) {
        pane = pane.parentElement;
      }
      pane?.scrollBy(0, box().top - innerHeight * 0.55);
    }
    return box().toJSON();
  }
}"""
# A point at which a click reaches this region, and not one nested in it.
_POINT_ON = """(id) => {
  const region = Htx.annotationStore.selected.regions.find(each => each.cleanId === id);
  for (const span of region._spans) for (const box of span.getClientRects()) {
    for (let x = box.left + Math.min(9, box.width / 2); x < box.right; x += 4) {
      const y = box.top + box.height / 2;
      if (document.elementFromPoint(x, y) === span) return [x, y];
    }
  }
}"""
_IS_DRAWN = """() => document.querySelector('.arcloop-bar')
  && document.querySelectorAll('.arcloop-tag').length === Htx.annotationStore.selected.regions.length"""
_SCRIPT = "text/javascript; charset=utf-8"
_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_IN_SIGHT = """(element) => {
  const { top, bottom } = element.getBoundingClientRect();
  if (top < 260 || bottom > innerHeight - 190) element.scrollIntoView({ block: 'center' });
  return element.getBoundingClientRect().toJSON();
}"""
_ARC = """([from, to]) => Htx.annotationStore.selected.relationStore.relations
  .find(arc => arc.node1.cleanId === from && arc.node2.cleanId === to).id"""


def clashes(page):
    """How many names cover another or a word, and how many arcs run through a word. With the script or without."""
    return tuple(page.evaluate(Path(__file__).with_name("clashes.js").read_text()))


@contextmanager
def local_page(browser, **options):
    """A page that reaches nothing beyond this machine. `page.blocked` lists what it tried."""
    context = browser.new_context(**{"viewport": {"width": 1500, "height": 950}, **options})
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.blocked = []

    def outside(url):
        return urlsplit(url).hostname not in ("127.0.0.1", OTHER_HOST) or "heidi-tips" in url  # its server fetches

    context.route(outside, lambda route: (page.blocked.append(route.request.url), route.abort()))
    try:
        yield page
    finally:
        context.close()


class Editor:
    def __init__(self, page, url, password, link=None):
        """Logs in, at the login page or at the one that `link` is sent to."""
        self.page, self.url, self._warnings = page, url, []
        page.on("console", lambda message: "stepped aside" in message.text and self._warnings.append(message.text))
        page.goto(link or f"{url}/user/login/")
        page.fill("input[name=email]", LOGIN)
        page.fill("input[name=password]", password)
        page.press("input[name=password]", "Enter")
        page.wait_for_url(lambda address: "/user/login" not in address, wait_until="domcontentloaded")
        self.regions = page.locator(".lsf-htx-richtext .htx-highlight")
        self.arc_labels = page.locator(".arcloop-arcs .arcloop-name:not([data-repeat])")

    def failures(self):
        """What the script has said on stepping aside, since this was last asked."""
        said, self._warnings[:] = list(self._warnings), []
        return said

    @contextmanager
    def serving(self, script):
        """Pages that are opened meanwhile get this in place of the script, or with None get nothing."""

        def answer(route):
            return route.abort() if script is None else route.fulfill(body=script.encode(), content_type=_SCRIPT)

        self.page.route(f"**{SCRIPT_PATH}", answer)
        try:
            yield
        finally:
            self.page.unroute(f"**{SCRIPT_PATH}", answer)

    def open(self, project, task=None, *, is_bare=False):
        """A task by its id, or else the next one in the labelling stream."""
        address = f"{self.url}/projects/{project}/data?"
        if task:
            # The editor is drawn from the list's row, and drawn anew once the task and the labels have come.
            with (
                self.page.expect_request_finished(lambda request: f"/api/tasks/{task}?" in request.url),
                self.page.expect_request_finished(lambda request: "/api/label_links?" in request.url),
            ):
                self.page.goto(f"{address}task={task}")
            self.page.wait_for_load_state("networkidle")
        else:
            self.page.goto(f"{address}labeling=1")
        self.page.wait_for_function("window.Htx && !Htx.isLoading")
        expect(self.page.locator(".lsf-htx-richtext") if is_bare else self.regions.first).to_be_visible()
        self.wait_until_drawn()

    def wait_until_drawn(self):
        self.page.wait_for_function(_IS_DRAWN)

    def result(self):
        """What Submit would send now."""
        return self.page.evaluate("JSON.parse(JSON.stringify(Htx.annotationStore.selected.serializeAnnotation()))")

    def highlighted(self):
        """Each region's words as they are drawn. One with another nested in it may be drawn in several parts."""
        return self.page.evaluate(
            "Htx.annotationStore.selected.regions.map(region => region._spans.map(span => span.textContent).join(''))"
        )

    def text(self):
        return self.page.evaluate("Htx.annotationStore.selected.objects.find(tag => tag.type === 'text')._value")

    def selected(self):
        """The id of the selected region, if any."""
        return self.page.evaluate("Htx.annotationStore.selected.highlightedNode?.cleanId")

    def _move_to(self, offset, edge):
        box = self.page.evaluate(_BOX_AT, offset)
        self.page.mouse.move(box[edge] + (1 if edge == "left" else -1), box["top"] + box["height"] / 2, steps=3)

    def _settle(self):
        """Wait for the backend's answer to a new mention, if one was asked for."""
        self.page.wait_for_timeout(100)
        self.page.wait_for_function("!Htx.awaitingSuggestions")

    def drag(self, start, end):
        """Select these characters, whichever labels are pressed."""
        self._move_to(start, "left")
        self.page.mouse.down()
        self._move_to(end - 1, "right")
        self.page.mouse.up()
        self._settle()

    def draw(self, start, end, hotkey):
        """Mark these characters, and return the new region's id."""
        if self.selected():
            self.page.keyboard.press("Escape")
        before = {item.get("id") for item in self.result()}
        self.page.keyboard.press(hotkey)
        self.drag(start, end)
        return next(item["id"] for item in self.result() if item.get("id") not in before)

    def mark(self, words, hotkey):
        start = self.text().index(words)
        return self.draw(start, start + len(words), hotkey)

    def select(self, id_):
        if self.selected() != id_:
            self.click(id_)
            self.page.wait_for_function("id => Htx.annotationStore.selected.highlightedNode?.cleanId === id", arg=id_)

    def resize(self, id_, edge, offset):
        """Drag the handle at the region's `left` or `right` edge, until the region starts or ends at the offset."""
        self.select(id_)
        handle = self.page.locator(f"area.__resize_{edge}")
        handle.scroll_into_view_if_needed()
        box = handle.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.mouse.down()
        self._move_to(offset if edge == "left" else offset - 1, edge)
        self.page.mouse.up()
        self._settle()

    def _panel(self, name, content):
        if not self.page.locator(content).first.is_visible():
            self.page.locator(f"#{name}-draggable").click()

    def row(self, id_):
        """The region's row in Regions, which draws only the rows in sight."""
        self._panel("Regions", ".lsf-outliner")
        index = self.page.evaluate(
            "id => Htx.annotationStore.selected.regions.find(each => each.cleanId === id).region_index", id_
        )
        numbered = self.page.locator(".lsf-outliner-item__index", has_text=re.compile(f"^{index}$"))
        self.page.locator(".lsf-outliner").hover()
        while not numbered.count():
            first = int(self.page.locator(".lsf-outliner-item__index").first.inner_text())
            self.page.mouse.wheel(0, 200 if index > first else -200)
            self.page.wait_for_timeout(50)
        return self.page.locator(".lsf-outliner-item", has=numbered)

    def tag(self, id_):
        return self.page.locator(f'.arcloop-tag[data-mention="{id_}"]')

    def arc(self, source, target):
        """The name on the arc, which is how it is clicked."""
        return self.page.locator(
            f'.arcloop-arcs .arcloop-name[data-arc="{self.page.evaluate(_ARC, [source, target])}"]'
        ).and_(self.page.locator(":not([data-repeat])"))

    def point_at(self, element, share=0.5):
        """Move the mouse to it, once the drawing has come to rest and it is in sight."""
        self.page.evaluate(_FRAMES)
        box = element.evaluate(_IN_SIGHT)
        self.page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=3)

    def press_on(self, element):
        self.point_at(element)
        self.page.mouse.down()
        self.page.mouse.up()

    def click(self, id_):
        """On the region's tag, beside any code."""
        self.point_at(self.tag(id_), 0.99 if self.tag(id_).locator(".arcloop-code").count() else 0.5)
        self.page.mouse.down()
        self.page.mouse.up()

    def type_code(self, id_, words):
        """Returns the code that Enter then takes."""
        if (chip := self.tag(id_).locator(".arcloop-code")).count():
            self.press_on(chip)
        else:
            self.select(id_)
            self.page.keyboard.press("/")
        with self.page.expect_response(lambda got: f'"words":"{words}"' in (got.request.post_data or "")) as answer:
            self.page.keyboard.type(words)
        first = answer.value.json()["data"]["found"][0]["code"]
        expect(self.page.locator(".arcloop-codes [aria-selected=true]")).to_have_attribute("data-code", first)
        self.page.keyboard.press("Enter")
        return first

    def link(self, source, target):
        self.point_at(self.tag(source))
        self.page.mouse.down()
        self.page.mouse.move(700, 400)
        self.point_at(self.tag(target))
        self.page.mouse.up()

    def offered(self):
        """The name that Enter would give the chosen arc."""
        return self.page.locator(".arcloop-menu:visible [aria-checked=true]").get_attribute("data-name")

    def name_arc(self, source, target, name):
        """By its key, in the menu that is open or that a click opens."""
        self.page.evaluate(_FRAMES)
        if not self.page.locator(".arcloop-menu").is_visible():
            self.press_on(self.arc(source, target))
        self.page.keyboard.press(
            self.page.locator(f'.arcloop-menu:visible [data-name="{name}"] kbd').first.inner_text()
        )

    def reverse_arc(self, source, target):
        self.press_on(self.arc(source, target))
        self.page.keyboard.press("Tab")
        self.page.keyboard.press("Escape")

    def _remove(self, element):
        self.page.mouse.move(700, 20)
        expect(self.page.locator(".arcloop-remove")).to_have_count(0)
        self.point_at(element)
        self.page.locator(".arcloop-remove").click()

    def delete_arc(self, source, target):
        self._remove(self.arc(source, target))

    def remove(self, id_):
        self._remove(self.tag(id_))

    def add_piece(self, id_, start, end):
        self.select(id_)
        self.page.keyboard.down("Shift")
        self.drag(start, end)
        self.page.keyboard.up("Shift")

    def undo(self):
        self.page.keyboard.press("ControlOrMeta+z")

    def delete(self, words):
        region = self.regions.filter(has_text=words)
        region.click()
        self.page.keyboard.press("Backspace")
        expect(region).to_have_count(0)

    def submit(self):
        """Press Submit, or Update."""

        def saves(response):
            return response.request.method in ("POST", "PATCH") and re.search(r"/annotations(/\d+)?/?\?", response.url)

        with self.page.expect_response(saves) as sent:
            self.page.get_by_role("button", name="Submit").first.click()
        assert sent.value.ok, sent.value.text()
        return sent.value.json()


class StockEditor(Editor):
    """The same where the script does not load."""

    @classmethod
    @contextmanager
    def instead_of(cls, editor):
        """On that one's page, for the tasks that are opened meanwhile."""
        stock = copy(editor)
        stock.__class__, stock.arc_labels = cls, editor.page.locator(".relations-overlay text")
        with editor.serving(None):
            yield stock

    def wait_until_drawn(self):
        pass

    def click(self, id_):
        """On the region's words, or on its row in Regions if others cover them all."""
        self.page.evaluate(_BOX_AT, next(item["value"]["start"] for item in self.result() if item.get("id") == id_))
        if point := self.page.evaluate(_POINT_ON, id_):
            self.page.mouse.click(*point)
        else:
            self.row(id_).locator(".lsf-outliner-item__index").click()

    def type_code(self, id_, code):
        box = self.row(id_).get_by_role("textbox")
        box.click()
        if box.input_value():
            self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(code)
        self.page.keyboard.press("Enter")

    def pick_code(self, id_, words, code):
        self.select(id_)
        self.page.locator(".htx-taxonomy").click()
        self.page.get_by_test_id("taxonomy-search").fill(words)
        self.page.locator(".htx-taxonomy-dropdown").get_by_text(f"{code} – ").click()
        self.page.mouse.click(700, 20)  # on the empty top bar, which closes the list

    def link(self, source, target):
        self.select(source)
        self.page.keyboard.press("Alt+r")
        self.click(target)

    def _arc_row(self, source, target):
        self._panel("Relations", ".lsf-relations")
        ends = [(item["from_id"], item["to_id"]) for item in self.result() if item["type"] == "relation"]
        row = self.page.locator(".lsf-relations__item").nth(ends.index((source, target)))
        row.locator(".lsf-relations__content").hover()
        return row

    def name_arc(self, source, target, name):
        row = self._arc_row(source, target)
        if not row.locator(".lsf-relation-meta").count():
            row.get_by_label("Show Relation Labels").click()
        row.locator(".lsf-relation-meta button").click()
        self.page.get_by_role("option", name=name, exact=True).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def reverse_arc(self, source, target):
        """The arrow goes from right to both ways, and then to left."""
        self._arc_row(source, target).locator(".lsf-relations__icon").click(click_count=2)

    def delete_arc(self, source, target):
        self._arc_row(source, target).get_by_label("Delete Relation").click()

    def remove(self, id_):
        self.select(id_)
        self.page.keyboard.press("Backspace")
