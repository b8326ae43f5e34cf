"""The clicks and keys that lead from the suggestions to the gold, counted in Chromium on the real Label Studio.

    actions.py STARTER CORPUS [--checkout DIR] [--documents 20]

A script plays an annotator who knows the gold and makes no slips. With `--checkout`, the backend, the config and the
starter are those of another release. A press of the mouse or of a key counts as one, and so do a drag and a chord.
Moving the mouse and scrolling are free. An arc that `name_arcs` leaves unnamed or misnames is mended after Submit, and
those actions count too.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

from playwright.sync_api import sync_playwright

from arcloop.attributes import single_values
from arcloop.document import CODE, Document, Mention
from arcloop.scoring.metrics import count_edits
from arcloop_cli.corpora import labelled_documents
from arcloop_cli.up.supervisor import Part, answers, arcloop
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.guesses import unnamed_arcs
from arcloop_labelstudio.results.reader import read_result

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, local_page
from servers import Studio, clean_environment, free_port, stop, wait_for

PACKAGES = ("core", "labelstudio", "trainer", "backend", "cli")
NAMING_SECONDS = 10
# The page itself counts, so that nothing that the script does goes uncounted.
COUNTER = """
window.nActions = 0;
addEventListener('mousedown', () => nActions++, true);
addEventListener('keydown', event => ['Alt', 'Control', 'Meta', 'Shift'].includes(event.key) || nActions++, true);
"""
NEXT_TASK = """done => !Htx.isLoading && Htx.annotationStore.selected?.objects.every(tag => tag.isLoaded)
  && !done.includes(Htx.task.id) && Htx.task.id"""


class Annotator:
    """Mends the mentions, then their codes and attributes, then the arcs. It looks at the editor after each step."""

    def __init__(self, editor: Editor, xml: str, *, arcs_name_themselves: bool) -> None:
        self.editor, self.config, self.arcs_name_themselves = editor, read_config(xml), arcs_name_themselves
        self.keys = {label.get("value"): label.get("hotkey") for label in fromstring(xml).iter("Label")}
        self.arc_names = {full: name for name, full in reversed(self.config.relation_labels.items())}
        self.spent: Counter[str] = Counter()

    @contextmanager
    def spending(self, on: str) -> Iterator[None]:
        """Book what is done meanwhile."""
        before = self.editor.page.evaluate("nActions")
        yield
        self.spent[on] += self.editor.page.evaluate("nActions") - before

    def fragment_ids(self, result: list[dict]) -> set[str]:
        """The regions that are later pieces of a mention."""
        return {item["id"] for item in result if item.get("value", {}).get("labels") == [self.config.fragment_label]}

    def seen(self, gold: Document) -> Document:
        """What the editor has now. A `+part` arc is taken as named."""
        result = self.editor.result()
        parts = self.fragment_ids(result)
        for item in result:
            if item["type"] == "relation" and not item.get("labels") and item["from_id"] in parts:
                item["labels"] = [self.config.part_arc]
        return read_result(result, gold.text, self.config)[0]

    def edits_short(self, gold: Document, result: list[dict]) -> int:
        """How many edits still part a result from the gold."""
        return count_edits(gold, read_result(result, gold.text, self.config)[0])

    def delete(self, id_: str) -> None:
        """Any region."""
        self.editor.select(id_)
        self.editor.page.keyboard.press("Backspace")

    def press_label(self, label: str) -> None:
        """By its key if the config gives it one."""
        if key := self.keys[label]:
            self.editor.page.keyboard.press(key)
        else:
            self.editor.page.locator(".lsf-label__text").get_by_text(label, exact=True).click()

    def reshape(self, wrong: Mention, right: Mention) -> None:
        """Resizing and relabelling keep a mention's arcs and its code."""
        id_, before, after = wrong.id, wrong.fragments[0], right.fragments[0]
        for edge, old, new in (("left", before.start, after.start), ("right", before.end, after.end)):
            if old != new:
                self.editor.resize(id_, edge, new)
        if wrong.label != right.label:
            self.editor.select(id_)
            self.press_label(right.label)
            if any(option.type == "labels" for option in self.config.option_of.values()):
                self.press_label(wrong.label)
        self.add_fragments(id_, right)

    def add_fragments(self, previous: str, mention: Mention) -> None:
        """All but the first."""
        for fragment in mention.fragments[1:] if self.config.shows_fragments else ():
            id_ = self.editor.draw(*fragment, self.keys[self.config.fragment_label])
            self.link(id_, previous, self.config.part_arc)
            previous = id_

    def link(self, source: str, target: str, name: str) -> None:
        """Draw an arc, and name it if nothing else will."""
        self.editor.link(source, target)
        if not self.arcs_name_themselves:
            self.editor.name_arc(source, target, name)

    def mend_mentions(self, gold: Document) -> None:
        """Each is tried once, so one that the editor cannot make is given up."""
        tried: set[object] = set()
        while True:
            seen = self.seen(gold)
            missing = [m for m in gold.mentions if m not in seen.mentions and m not in tried]
            if wrong := next((m for m in seen.mentions if m not in gold.mentions and (m, m.id) not in tried), None):
                tried.add((wrong, wrong.id))
                near = next((m for m in missing if m.fragments[0].overlaps(wrong.fragments[0])), None)
                if near and len(wrong.fragments) == 1:
                    self.reshape(wrong, near)
                    continue
                for item in self.editor.result():
                    if item["type"] == "labels" and (item["id"] + "_").startswith(f"{wrong.id}_"):
                        self.delete(item["id"])
            elif missing:
                tried.add(right := missing[0])
                self.add_fragments(self.editor.draw(*right.fragments[0], self.keys[right.label]), right)
            else:
                return

    def mend_values(self, gold: Document) -> None:
        """Codes are typed, which takes fewer keys than searching."""
        wanted = {mention: mention for mention in gold.mentions}
        for mention in (mention for mention in self.seen(gold).mentions if mention in wanted):
            has, needs = set(single_values(mention)), set(single_values(wanted[mention]))
            for name, value in sorted(needs - has) + sorted(has - needs):
                if name == CODE and (name, value) in needs:
                    self.editor.type_code(mention.id, value)
                elif name not in gold.unchecked and (option := self.config.option_of.get((name, value))):
                    self.editor.select(mention.id)
                    if option.type == "labels":
                        self.press_label(value)
                    else:
                        self.editor.page.locator(f".lsf-choices input[name={value}]").set_checked(
                            (name, value) in needs
                        )

    def mend_arcs(self, gold: Document, *, names_all: bool = False) -> None:
        """All deleting and renaming comes first, so that Relations is opened once."""
        ids = {mention: mention.id for mention in self.seen(gold).mentions}
        wanted = {(ids.get(arc.source), ids.get(arc.target)): self.arc_names[arc.label] for arc in gold.relations}
        result = self.editor.result()
        for item in (item for item in result if item["type"] == "relation"):
            ends = item["from_id"], item["to_id"]
            name = self.config.part_arc if ends[0] in self.fragment_ids(result) else wanted.pop(ends, None)
            if not name:
                self.editor.delete_arc(*ends)
            elif item.get("labels") != [name] and (item.get("labels") or names_all):
                self.editor.name_arc(*ends, name)
        for (source, target), name in wanted.items():
            if source and target:
                self.link(source, target, name)

    def mend_names(self, gold: Document) -> dict:
        """In a submitted task, which took a click to open."""
        self.spent["names mended afterwards"] += 1
        with self.spending("names mended afterwards"):
            self.mend_arcs(gold, names_all=True)
            return self.editor.submit()

    def annotate(self, gold: Document) -> dict:
        """Correct the open task, and submit it."""
        with self.spending("mentions"):
            self.mend_mentions(gold)
        with self.spending("codes and attributes"):
            self.mend_values(gold)
        with self.spending("arcs"):
            self.mend_arcs(gold)
        with self.spending("Submit"):
            return self.editor.submit()


def annotate_stream(annotator: Annotator, project: int, golds: dict[int, Document]) -> tuple[int, dict[int, dict]]:
    """Label all tasks. Returns the edits that the suggestions needed, and each task's annotation."""
    page, n_edits, saved = annotator.editor.page, 0, {}
    annotator.editor.open(project, is_bare=True)
    for _ in golds:
        task = page.wait_for_function(NEXT_TASK, arg=list(saved)).json_value()
        page.wait_for_timeout(1500)  # the regions are drawn a moment after the text
        n_edits += count_edits(golds[task], annotator.seen(golds[task]))
        saved[task] = annotator.annotate(golds[task])
        print(f"{len(saved)} of {len(golds)} documents, {annotator.spent.total()} actions", file=sys.stderr)
    return n_edits, saved


def once_named(studio: Studio, annotation: dict) -> list[dict]:
    """The annotation's result, after the backend has had time to name its arcs."""
    deadline, result = time.monotonic() + NAMING_SECONDS, annotation["result"]
    while any(unnamed_arcs(result)) and result == annotation["result"] and time.monotonic() < deadline:
        time.sleep(0.5)
        result = studio.api.call("GET", f"/api/annotations/{annotation['id']}/")["result"]
    return result


def measure(
    starter: str, documents: list[Document], checkout: Path, studio: Studio, editor: Editor, home: Path
) -> None:
    """Print the actions per document."""
    port = free_port()
    environment = clean_environment() | {
        "PYTHONPATH": ":".join(str(checkout / package) for package in PACKAGES),
        "ARCLOOP_HOME": str(home),
        "ARCLOOP_BACKEND_URL": f"http://127.0.0.1:{port}",
        "ARCLOOP_MIN_CORRECTIONS": "1000",
    }

    def run(*arguments: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(arcloop(*arguments), env=environment, capture_output=True, text=True, check=False)

    xml = run("config", starter).stdout
    project = studio.new_project(xml, [document.text for document in documents])
    backend = Part("The backend", arcloop("serve", "--port", port), environment, home / "log")
    try:
        backend.wait_until(lambda: answers(environment["ARCLOOP_BACKEND_URL"]))
        run("connect", "--url", studio.url, "--token", studio.token, "--project", project).check_returncode()
        annotator = Annotator(editor, xml, arcs_name_themselves=run("set", "name_arcs=true").returncode == 0)
        golds = {task["id"]: gold for task, gold in zip(studio.tasks(project), documents, strict=True)}
        wait_for(lambda: len(studio.api.call("GET", "/api/predictions/", project=project)) >= len(golds), 900)
        n_edits, saved = annotate_stream(annotator, project, golds)
        n_left = 0
        for task, gold in golds.items():
            result = once_named(studio, saved[task])
            if any(unnamed_arcs(saved[task]["result"])) and annotator.edits_short(gold, result):
                editor.open(project, task)
                result = annotator.mend_names(gold)["result"]
            n_left += annotator.edits_short(gold, result)
    finally:
        stop(backend)
    for kind, count in (*annotator.spent.items(), ("all actions", annotator.spent.total()), ("edits", n_edits)):
        print(f"{kind}: {count / len(documents):.1f} per document")
    print(f"The submitted annotations are {n_left} edit(s) short of the gold in all.")


def main() -> None:
    """The documents are a seeded sample."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starter")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--documents", type=int, default=20)
    given = parser.parse_args()
    documents = random.Random(0).sample(labelled_documents([given.corpus]), given.documents)
    unannotated = frozenset({"Assertion"}) - {name for d in documents for m in d.mentions for name in m.attributes}
    documents = [replace(document, unchecked=unannotated) for document in documents]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        studio = Studio(Path(scratch, "studio"))
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            with local_page(browser, viewport={"width": 1920, "height": 1080}) as page:
                page.add_init_script(COUNTER)
                editor = Editor(page, studio.url, studio.password)
                measure(given.starter, documents, given.checkout.resolve(), studio, editor, Path(scratch))
        finally:
            stop(studio.part)


if __name__ == "__main__":
    main()
