"""Label Studio's editor with Arcloop's script and without it, in Chromium at 1,280 pixels: lanes.py CORPORA.

Clashes are counted on what the browser has drawn: the demos with their suggestions, and the gold of a seeded sample of
each corpus. A selection is timed in the page's own processor time, from the click until the page has come to rest.
"""

import random
import statistics
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from arcloop.document import Document
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from browsing import logged_in

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from editor import Editor, StockEditor, clashes
from samples import ROOT
from servers import Stack, Studio, suggested_tasks

CORPORA = {"chemistry": "chemu-ref/valid", "oncology-es": "cantemist/dev2", "clinical-es": "ct-ebm-sp/dev"}
N_DOCUMENTS, N_ARCS, N_CLICKS = 20, 150, 15
IS_SHOWN = """id => Htx.task?.id === id && !Htx.isLoading && Htx.annotationStore.selected?.regions.length
  && Htx.annotationStore.selected.regions.every(region => region._spans?.[0]?.isConnected)"""


def both(editor: Editor) -> Iterator[tuple[str, Editor]]:
    for name, context in (("stock", StockEditor.instead_of(editor)), ("script", nullcontext(editor))):
        with context as chosen:
            yield name, chosen


def gold_project(studio: Studio, xml: str, documents: list[Document]) -> int:
    project, config = studio.new_project(xml), read_config(xml)
    tasks = [{"data": {"text": d.text}, "annotations": [{"result": write_result(d, config)}]} for d in documents]
    studio.api.import_tasks(project, tasks)
    return project


def clashes_in(editor: Editor, studio: Studio, project: int) -> tuple[int, int]:
    """In all of a project's tasks that have a mention."""
    page, found = editor.page, []
    tasks = [task["id"] for task in studio.tasks(project) if all(each["result"] for each in task["annotations"])]
    editor.open(project, tasks[0])
    for task in tasks:
        if task != tasks[0]:
            page.evaluate("id => void dataManager.store.startLabeling({ id })", task)
        page.wait_for_function(IS_SHOWN, arg=task)
        page.wait_for_timeout(1000)
        page.wait_for_function(IS_SHOWN, arg=task)
        editor.wait_until_drawn()
        found.append(clashes(page))
    return sum(names for names, _ in found), sum(lines for _, lines in found)


def selection_seconds(editor: Editor) -> float:
    """The median, over mentions that nothing is nested in."""
    page, seconds = editor.page, []
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def at_rest() -> float:
        page.wait_for_timeout(700)
        return next(
            m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
        )

    for region in page.locator(".htx-highlight:not(:has(.htx-highlight))").all()[:N_CLICKS]:
        editor.point_at(region)
        before = at_rest()
        page.mouse.down()
        page.mouse.up()
        seconds.append(at_rest() - before)
    session.detach()
    return statistics.median(seconds)


def time_selections(editor: Editor, studio: Studio, xml: str, document: Document) -> None:
    """One right after the other, so that the machine's load is the same."""
    project = gold_project(studio, xml, [document])
    for name, chosen in both(editor):
        chosen.open(project, studio.tasks(project)[0]["id"])
        print(f"{name}: a selection among {len(document.relations)} arcs takes {selection_seconds(chosen):.3f} s")


def calls_at_submit(editor: Editor) -> int:
    """Each is a call of /predict."""
    addresses: list[str] = []
    editor.page.on("request", listener := lambda request: addresses.append(request.url))
    editor.submit()
    editor.page.wait_for_timeout(8000)
    editor.page.remove_listener("request", listener)
    return sum("interactive-annotating" in address for address in addresses)


def measure(corpora: Path, stack: Stack, studio: Studio, editor: Editor) -> None:
    projects = {}
    for starter, corpus in CORPORA.items():
        xml, documents = stack.run("config", starter).stdout, labelled_documents([corpora / corpus])
        demos = sorted(ROOT.glob(f"core/arcloop/domains/*/demos/{starter}/*.txt"))
        projects[f"{starter} demos"] = suggested = studio.new_project(xml, [path.read_text() for path in demos])
        stack.connect(studio, suggested)
        tasks = suggested_tasks(studio.api, suggested)
        projects[corpus] = gold_project(studio, xml, random.Random(0).sample(documents, N_DOCUMENTS))
    dense = min(documents, key=lambda document: abs(len(document.relations) - N_ARCS))  # of the last corpus, as below
    time_selections(editor, studio, xml, dense)
    for name, chosen in both(editor):
        for title, project in projects.items():
            n_names, n_lines = clashes_in(chosen, studio, project)
            print(f"{name}, {title}: {n_names} overlapping names, {n_lines} lines through words", flush=True)
        chosen.open(suggested, tasks[0]["id"])
        print(f"{name}: {calls_at_submit(chosen)} needless calls at one Submit", flush=True)
        for annotation in studio.api.call("GET", f"/api/tasks/{tasks[0]['id']}/annotations/"):
            studio.api.call("DELETE", f"/api/annotations/{annotation['id']}/")


if __name__ == "__main__":
    with logged_in(1280, 800) as running:
        measure(Path(sys.argv[1]), *running)
