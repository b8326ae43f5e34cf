"""The clicks and keys that lead from the suggestions to the gold, counted in Chromium on the real Label Studio.

    actions.py STARTER CORPUS [--stock] [--documents 20]

A program plays an annotator who knows the gold and makes no slips. A press of the mouse or of a key counts as one, and
so do a drag and a chord. Moving the mouse and scrolling are free. With `--stock`, the editor's script is kept out and
`name_arcs` is on. An arc that this leaves unnamed or misnames is mended after Submit, and those actions count too.
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

from arcloop.attributes import single_values
from arcloop.document import CODE, Document, Mention
from arcloop.scoring.metrics import count_edits
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.vocabulary import plain_id
from arcloop_labelstudio.results.guesses import unnamed_arcs
from arcloop_labelstudio.results.reader import read_result
from browsing import logged_in

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, StockEditor
from servers import Stack, Studio, suggested_tasks

NAMING_SECONDS = 10
# The page itself counts, so that nothing that the script does goes uncounted.
COUNTER = """
window.nActions = 0;
addEventListener('mousedown', () => nActions++, true);
addEventListener('keydown', event => ['Alt', 'Control', 'Meta', 'Shift'].includes(event.key) || nActions++, true);
"""
REGION_IDS = "Htx.annotationStore.selected.regions.map(region => region.cleanId)"
NEXT_TASK = """done => !Htx.isLoading && Htx.annotationStore.selected?.objects.every(tag => tag.isLoaded)
  && !done.includes(Htx.task.id) && Htx.task.id"""


class Annotator:
    """Mends the mentions, then their codes and attributes, then the arcs. It looks at the editor after each step."""

    def __init__(self, editor: Editor, xml: str) -> None:
        self.editor, self.config, self.is_stock = editor, read_config(xml), isinstance(editor, StockEditor)
        self.keys = {label.get("value"): label.get("hotkey") for label in fromstring(xml).iter("Label")}
        self.value_keys = {choice.get("value"): choice.get("hotkey") for choice in fromstring(xml).iter("Choice")}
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

    def region_of(self, mention: Mention) -> str:
        """The id that it has in the editor."""
        return next(id_ for id_ in self.editor.page.evaluate(REGION_IDS) if plain_id(id_) == mention.id)

    def reshape(self, wrong: Mention, right: Mention) -> None:
        """Resizing and relabelling keep a mention's arcs and its code."""
        id_, before, after = self.region_of(wrong), wrong.fragments[0], right.fragments[0]
        for edge, old, new in (("left", before.start, after.start), ("right", before.end, after.end)):
            if old != new:
                self.editor.resize(id_, edge, new)
        if wrong.label != right.label:
            self.editor.select(id_)
            self.editor.page.keyboard.press(self.keys[right.label])
        self.add_fragments(id_, right)

    def add_fragments(self, previous: str, mention: Mention) -> None:
        """All but the first."""
        for fragment in mention.fragments[1:] if self.config.shows_fragments else ():
            if self.is_stock:
                id_ = self.editor.draw(*fragment, self.keys[self.config.fragment_label])
                self.editor.link(id_, previous)
                previous = id_
            else:
                self.editor.add_piece(previous, *fragment)

    def link(self, source: str, target: str, name: str) -> None:
        """Draw an arc, and name it if nothing else will."""
        self.editor.link(source, target)
        if not self.is_stock:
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
                pieces = [id_ for id_ in self.fragment_ids(self.editor.result()) if id_.startswith(f"{wrong.id}_")]
                for id_ in [self.region_of(wrong), *(pieces if self.is_stock else ())]:
                    self.editor.remove(id_)
            elif missing:
                tried.add(right := missing[0])
                self.add_fragments(self.editor.draw(*right.fragments[0], self.keys[right.label]), right)
            else:
                return

    def values_of(self, id_: str, gold: Document) -> set[tuple[str, str]]:
        """Those that a region has now."""
        return {pair for m in self.seen(gold).mentions if m.id == plain_id(id_) for pair in single_values(m)}

    def mend_values(self, gold: Document) -> None:
        """Codes are typed, not searched for. Values are set before any is cleared, since one may replace another."""
        wanted, offered = {mention: mention for mention in gold.mentions}, set(self.config.option_of)
        for mention in (mention for mention in self.seen(gold).mentions if mention in wanted):
            has, needs = set(single_values(mention)), set(single_values(wanted[mention]))
            for name, value in sorted(needs - has) + sorted(has - needs):
                id_ = self.region_of(mention)
                if name == CODE and (name, value) in needs:
                    self.editor.type_code(id_, value)
                elif name not in gold.unchecked and (name, value) in offered & (needs ^ self.values_of(id_, gold)):
                    self.editor.select(id_)
                    self.editor.page.keyboard.press(self.value_keys[value])

    def mend_arcs(self, gold: Document, *, names_all: bool = False) -> None:
        """All deleting and renaming comes first, so that Relations is opened once."""
        ids = {mention: self.region_of(mention) for mention in self.seen(gold).mentions}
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


def measure(starter: str, documents: list[Document], stack: Stack, studio: Studio, editor: Editor) -> None:
    """Print the actions per document."""
    xml = stack.run("config", starter).stdout
    project, annotator = studio.new_project(xml, [document.text for document in documents]), Annotator(editor, xml)
    stack.connect(studio, project)
    stack.run("set", f"name_arcs={annotator.is_stock}".lower())
    golds = {task["id"]: gold for task, gold in zip(suggested_tasks(studio.api, project), documents, strict=True)}
    n_edits, saved = annotate_stream(annotator, project, golds)
    n_left = 0
    for task, gold in golds.items():
        result = once_named(studio, saved[task])
        if any(unnamed_arcs(saved[task]["result"])) and annotator.edits_short(gold, result):
            editor.open(project, task)
            result = annotator.mend_names(gold)["result"]
        n_left += annotator.edits_short(gold, result)
    for kind, count in (*annotator.spent.items(), ("all actions", annotator.spent.total()), ("edits", n_edits)):
        print(f"{kind}: {count / len(documents):.1f} per document")
    print(f"The submitted annotations are {n_left} edit(s) short of the gold in all.")


def main() -> None:
    """The documents are a seeded sample."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starter")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--stock", action="store_true")
    parser.add_argument("--documents", type=int, default=20)
    given = parser.parse_args()
    documents = random.Random(0).sample(labelled_documents([given.corpus]), given.documents)
    unannotated = frozenset({"Assertion"}) - {name for d in documents for m in d.mentions for name in m.attributes}
    documents = [replace(document, unchecked=unannotated) for document in documents]
    with (
        logged_in(1920, 1080, COUNTER) as (stack, studio, editor),
        StockEditor.instead_of(editor) if given.stock else nullcontext(editor) as chosen,
    ):
        measure(given.starter, documents, stack, studio, chosen)


if __name__ == "__main__":
    main()
