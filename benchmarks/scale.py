"""A registry's year on the real Label Studio, with PostgreSQL, Redis and two workers: scale.py CORPORA [SIZE...].

Each report is three sentences of CANTEMIST's training cases, and four in five are imported with their gold. Ten
annotators then work on the rest while a run trains. No score is taken. Linux only.
"""

import json
import random
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from arcloop.document import Document, Mention, Span
from arcloop.formats.jsonl import to_record
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.intake.sync import sync
from arcloop_projects.store import projects, queries, versions
from arcloop_trainer.jobs.refresh import FRONT
from footprint import megabytes

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from servers import Postgres, Stack, Studio, stop, wait_for

N_ANNOTATORS, PAUSE, GOLD_SHARE = 10, (15, 25), 0.8  # seconds for each task, which is a quick person's pace
PATIENCE = 3600
TIMEOUTS = {"/health": 1.0, "/setup": 2.5, "/webhook": 1.0, "/predict": 10.0}  # within Label Studio's own


def reports(corpora: Path, count: int) -> list[Document]:
    """So many different texts, each with one sentence or more that names a tumour."""
    sentences = [
        (match[0], [(m, match.start()) for m in case.mentions if match.start() <= m.start and m.end <= match.end()])
        for case in labelled_documents([corpora / "cantemist/train"])
        for match in re.finditer(r"[A-Z][^.\n]{30,250}\.", case.text)
    ]
    rng, with_tumour, made = random.Random(0), [sentence for sentence in sentences if sentence[1]], []
    for number in range(count):
        text, mentions = f"Informe {number}.", []
        for sentence, own in (*rng.sample(sentences, 2), rng.choice(with_tumour)):
            for mention, start in own:
                span = Span(*(offset - start + len(text) + 1 for offset in (mention.start, mention.end)))
                mentions.append(Mention(label=mention.label, fragments=(span,), code=mention.code))
            text += f" {sentence}"
        made.append(Document(name=f"report-{number}", text=text).annotated(mentions))
    return made


class Trial:
    """One project of one size, and what was measured on it."""

    def __init__(self, studio: Studio, stack: Stack, documents: Sequence[Document]) -> None:
        self.studio, self.stack, self.documents = studio, stack, documents
        self.seconds: dict[str, float] = {}
        self.peaks: dict[str, float] = {}
        self.number = 0

    @contextmanager
    def timed(self, name: str, ago: float = 0) -> Iterator[None]:
        """Note the elapsed time, of something that may have begun some seconds `ago`."""
        start = time.monotonic() - ago
        yield
        self.seconds[name] = time.monotonic() - start
        print(f"  {name}: {self.seconds[name]:.2f} s", flush=True)

    def watch_memory(self, ended: threading.Event) -> None:
        """Note the peak of each of our commands and of the jobs, until `ended`."""
        while not ended.wait(1):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error, OSError, TypeError):  # it has just ended
                    if found := re.search(r"-m (?:arcloop_cli |arcloop_trainer\.)(\w+)", " ".join(process.cmdline())):
                        self.peaks[found[1]] = max(self.peaks.get(found[1], 0), megabytes("VmHWM", process.pid))

    def load(self) -> None:
        """Import the reports, and wait until the backend has caught up."""
        stack, path = self.stack, self.stack.home.with_name("reports.jsonl")
        with path.open("w") as file:
            for place, document in enumerate(self.documents):
                is_gold = place < GOLD_SHARE * len(self.documents)
                record = to_record(document) if is_gold else {"name": document.name, "text": document.text}
                file.write(json.dumps(record) + "\n")
        with self.timed("import, with its search for copies and a whole reading"):
            stack.run("import", path, "--config", "oncology-es", "--url", self.studio.url, "--token", self.studio.token)
        self.number = stack.status()["projects"][0]["id"]
        stack.connect(self.studio, self.number)
        with self.timed("ranking and pushing the front"):
            self.wait(lambda: len(self.front()) >= FRONT)
        self.wait(lambda: not stack.status(self.number)["counting"])

    def wait(self, condition: Callable[[], object]) -> None:
        """Ask once a second, so that the asking takes little of the cores."""
        wait_for(lambda: condition() or time.sleep(1), PATIENCE)

    def front(self) -> dict[int, queries.Place]:
        """The open tasks that have a pushed prediction."""
        with self.stack.database.read() as db:
            places = queries.places(db, projects.find(db, self.number).key)
        return {task: place for task, place in places.items() if place.is_open and place.pushed}

    def annotate(self, http: httpx.Client, ended: threading.Event) -> list[bool]:
        """Take the next task and submit its gold, until `ended`. Says of each turn whether all went well."""
        rng, turns = random.Random(http.number), []
        config = read_config(self.studio.api.project(self.number)["label_config"])
        gold = {document.text: document for document in self.documents}
        while not ended.wait(rng.uniform(0, 2)):
            if not (offered := http.get(f"/api/projects/{self.number}/next/")).is_success:
                turns.append(False)
                continue
            task = offered.json()
            time.sleep(pause := rng.uniform(*PAUSE))
            body = {"result": write_result(gold[task["data"]["text"]], config), "lead_time": pause}
            body["parent_prediction"] = next((prediction["id"] for prediction in task["predictions"]), None)
            saved = http.post(f"/api/tasks/{task['id']}/annotations/", json=body)
            with self.stack.database.read() as db:
                is_stored = bool(queries.annotations_by_task(db, projects.find(db, self.number).key, [task["id"]]))
            turns.append(saved.is_success and is_stored and bool(task["predictions"]))
            self.stack.http.get("/health")
        return turns

    def work(self, people: Sequence[httpx.Client]) -> None:
        """The annotators work through a run and a promotion, and the lead looks at the page."""
        ended = threading.Event()
        with ThreadPoolExecutor(len(people)) as pool:
            working = [pool.submit(self.annotate, http, ended) for http in people]
            try:
                with self.timed("a retraining"):
                    self.stack.run("retrain")
                    self.wait(lambda: self.stack.status(self.number)["versions"])
                self.promote()
                with self.timed("the project's page, five times"):
                    for _ in range(5):
                        self.stack.http.get(f"/projects/{self.number}").raise_for_status()
            finally:
                ended.set()
        turns = [turn for future in working for turn in future.result()]
        print(f"  {turns.count(False)} of {len(turns)} turns lacked a suggestion, failed or were not stored at once")
        print("  " + calls(self.stack.http.get("/metrics").text), flush=True)

    def promote(self) -> None:
        """Time the refresh after the run's promotion. If the gate refused it, it is served all the same."""
        with self.stack.database.write() as db:
            key = projects.find(db, self.number).key
            made = versions.all_versions(db, key)[0]
            if not made.promoted:
                versions.add_version(db, key, made.folder, made.report, promoted=True)
                made = versions.all_versions(db, key)[-1]
        name, ago = f"arcloop-v{made.number}", time.time() - made.created
        with self.timed("from a promotion until the whole front is fresh", ago):
            with self.timed("from a promotion until the next tasks are fresh", ago):
                self.wait(lambda: self.studio.api.project(self.number, "model_version")["model_version"] == name)
            self.wait(lambda: all(place.versions[-1] == name for place in self.front().values()))

    def deliver(self) -> None:
        """The lead's commands. All but the export work on the store alone, or each would time a reading again."""
        stack = self.stack
        sync(stack.database, self.studio.api, self.number, whole=False)
        with self.timed("a routine sync"):
            sync(stack.database, self.studio.api, self.number, whole=False)
        with self.timed("export, with a whole reading"):
            stack.run("export", "--out", stack.home.with_name("gold.jsonl"))
        stack.environment["ARCLOOP_HOME"] = str(stack.home.with_name("bare"))
        for command in (["agreement"], ["audit", "--no-models"]):
            with self.timed(" ".join(command)):
                stack.run(*command)


def calls(metrics: str) -> str:
    """How many of Label Studio's calls failed or were late, by the backend's own counts."""
    values = {name: float(value) for name, value in re.findall(r"^(arcloop_request.*) (\S+)$", metrics, re.MULTILINE)}
    parts = []
    for route, limit in TIMEOUTS.items():
        count = values.get(f'arcloop_request_seconds_count{{route="{route}"}}', 0)
        good = values.get(f'arcloop_requests_total{{route="{route}",status="200"}}', 0)
        timely = values.get(f'arcloop_request_seconds_bucket{{le="{limit}",route="{route}"}}', 0)
        parts.append(f"{route}: {count:.0f} calls, {count - good:.0f} failed, {count - timely:.0f} late")
    return "; ".join(parts)


def measure(studio: Studio, people: Sequence[httpx.Client], documents: list[Document], url: str, folder: Path) -> Trial:
    """The whole course, on a store of its own."""
    print(f"{len(documents):,} tasks", flush=True)
    folder.mkdir()
    settings = {"database_url": url, "min_corrections": 10**6, "lease_seconds": None}
    with Stack(folder, workers=2, **settings) as stack, ThreadPoolExecutor() as pool:
        trial, ended = Trial(studio, stack, documents), threading.Event()
        pool.submit(trial.watch_memory, ended)
        try:
            trial.load()
            trial.work(people)
            trial.deliver()
        finally:
            ended.set()
            print("  peak MB:", ", ".join(f"{name} {peak:.0f}" for name, peak in trial.peaks.items()), flush=True)
        print(*(f"  {line}" for line in stack.logs().splitlines() if re.search("WARNING|ERROR", line)), sep="\n")
    return trial


def main(corpora: Path, sizes: Sequence[int], scratch: Path) -> None:
    """Print each size's figures, and the ratios of the last size's times to the first's."""
    documents = reports(corpora, max(sizes))
    with Postgres() as postgres, ExitStack() as held:
        studio = Studio(scratch / "studio", postgres.new_database())
        held.callback(stop, studio.part)
        people = [held.enter_context(studio.colleague()) for _ in range(N_ANNOTATORS)]
        trials = []
        for size in sizes:
            trials.append(measure(studio, people, documents[:size], postgres.new_database(), scratch / str(size)))
            studio.api.call("PATCH", f"/api/projects/{trials[-1].number}/", {"title": f"done with {size}"})
    for name, first in trials[0].seconds.items():
        print(f"{name}: ratio {trials[-1].seconds[name] / first:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]] or [5000, 50_000], Path(temporary))
