"""The backend at its limits: limits.py [TRIAL...]. The texts are made up. Linux only."""

import gc
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import accumulate, cycle, islice, pairwise
from pathlib import Path

import psutil
import torch

from arcloop.document import Document, Mention, Relation, Span
from arcloop.errors import ModelError
from arcloop.settings import Settings
from arcloop.text.phrases import MAX_WORDS
from arcloop_backend.app import create_app
from arcloop_cli.up.supervisor import Part
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.gold import agreement_of
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.intake.sync import sync
from arcloop_projects.store.corrections import put_suggestions
from arcloop_trainer.jobs.audit import audit_project
from arcloop_trainer.mistakes import disagreements
from arcloop_trainer.training.plan import MAX_MENTION_LABELS
from footprint import demo_text, megabytes
from timing import seconds

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from events import event, predict_body
from samples import CHEMISTRY, GARDEN, garden, marked
from servers import Stack, Studio, stop, wait_for
from team import Team

LIMITS = Settings(home=Path())


def _full_body(head: dict, path: Path) -> Path:
    """A body just under both `max_body_bytes` and `max_tasks`. One text in a hundred is for the model to read."""
    room = LIMITS.max_body_bytes // LIMITS.max_tasks - 60
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps({key: value for key, value in head.items() if key != "tasks"})[:-1] + ', "tasks": [')
        for number in range(LIMITS.max_tasks):
            text = "The mixture was stirred." if number % 100 == 0 else ""
            data = {"text": text, "note": "🧪".ljust(room - len(text), "x")}  # the emoji makes Python's strings widest
            file.write("," * bool(number) + json.dumps({"id": number + 1, "data": data}, ensure_ascii=False))
        file.write("]}")
    return path


def bodies(scratch: Path) -> None:
    """The largest /predict and the largest event, while small events keep coming."""
    heads = {"/predict": predict_body([], CHEMISTRY), "/webhook": event("TASKS_CREATED", config=CHEMISTRY)}
    with Stack(scratch) as stack, ThreadPoolExecutor() as pool:
        for route, head in heads.items():
            path, waits = _full_body(head, scratch / "body.json"), []
            with path.open("rb") as file:
                large = pool.submit(stack.http.post, route, content=file, timeout=3600)
                while not large.done():
                    waits.append(_elapsed(stack.post, "/webhook", event("PROJECT_UPDATED", config=CHEMISTRY)))
                    time.sleep(0.5)
            print(
                f"{route} with {path.stat().st_size / 2**20:.0f} MiB: status {large.result().status_code}, "
                f"peak {megabytes('VmHWM', stack.parts['backend'].process.pid):.0f} MB; "
                f"{sum(wait > 1 for wait in waits)} of {len(waits)} other events took over a second"
            )


def _elapsed(work: Callable, *arguments: object) -> float:
    return seconds(lambda: work(*arguments), time.perf_counter)


def long_text(scratch: Path) -> None:
    """Short requests beside one for a text of `max_text_length`."""
    demo = demo_text("chemistry")
    text = (demo * (1 + LIMITS.max_text_length // len(demo)))[: LIMITS.max_text_length]
    short = predict_body([demo[:1000]], CHEMISTRY)
    with Stack(scratch) as stack, ThreadPoolExecutor() as pool:
        stack.post("/predict", short)
        long, waits = pool.submit(_elapsed, stack.post, "/predict", predict_body([text], CHEMISTRY, project=2)), []
        while not long.done():
            waits.append(_elapsed(stack.post, "/predict", short))
            time.sleep(0.2)
        print(
            f"The slowest of {len(waits)} short requests took {max(waits) / long.result():.3f} of the long one's "
            f"{long.result():.0f} s; peak {megabytes('VmHWM', stack.parts['backend'].process.pid):.0f} MB"
        )


def _crowded(n_mentions: int) -> Document:
    """One text with so many mentions, and an arc for every two."""
    text, mentions, arcs = "", [], []
    for number in range(n_mentions // 2):
        for before, phrase in (("Then ", f"amine {number % 700}"), (" was added to ", "the mixture")):
            span = Span(len(text + before), len(text := text + before + phrase))
            mentions.append(Mention(label="ENTITY", fragments=(span,)))
        arcs.append(Relation(label="REACTION_ASSOCIATED", source=mentions[-1], target=mentions[-2]))
        text += ". "
    return Document(text=text).annotated(mentions, arcs)


def _steps(home: Path, gold: Document) -> Iterator[tuple[str, Callable[[], object]]]:
    """All that happens to a task which two people annotate differently."""
    team = Team(home, CHEMISTRY)
    client, (task, copy) = create_app(team.service).test_client(), team.add([gold.text, gold.text + " "])
    shorter = {m: replace(m, fragments=(Span(m.start, m.end - 1),)) for m in gold.mentions[::5]}
    other = gold.with_mentions(shorter)

    def agreement() -> None:
        with team.database.read() as db:
            assert agreement_of(iter_gold_tasks(db, team.project))["disputed"]

    def page(path: str) -> None:
        assert client.get(path).status_code == 200

    team.ask(["The model is loaded."])
    yield "suggest", lambda: team.open(task)
    yield "store", lambda: (team.submit(task, gold, seconds=1e5), team.submit(task, other, seconds=1e5, id=9, by=2))
    yield "memory", lambda: team.open(copy)
    yield "project page", lambda: page("/projects/1")
    yield "dispute page", lambda: page(f"/projects/1/dispute?task={task}")
    yield "agreement", agreement
    yield "audit", lambda: audit_project(team.database, team.project.key, None, "cpu", lambda _: None)
    yield "audit against a model", lambda: list(disagreements(0, gold, other, other))
    yield "export", lambda: export_project(team.database, team.project, home / "gold", ExportOptions())


def mentions(scratch: Path) -> None:
    """Processor time for one document of 1,000 mentions and one of 10,000."""
    small, large = (_steps(scratch / str(count), _crowded(count)) for count in (1000, 10_000))
    for (name, few), (_, many) in zip(small, large, strict=True):
        short, long = seconds(few), seconds(many)
        print(f"{name}: {short:.2f} s and {long:.2f} s, ratio {long / short:.1f}", flush=True)


def _nested(n_mentions: int) -> Document:
    """One text with so many mentions, each inside the one before, and an arc for every two."""
    text = "amine " * 2 * n_mentions
    spans = (Span(6 * depth, len(text) - 6 * depth - 1) for depth in range(n_mentions))
    found = [Mention(label="ENTITY", fragments=(span,)) for span in spans]
    pairs = zip(found[::2], found[1::2], strict=True)
    return Document(text=text).annotated(found, (Relation(label="COREFERENCE", source=a, target=b) for a, b in pairs))


def _review_steps(home: Path, gold: Document) -> Iterator[tuple[str, Callable[[], object]]]:
    """From two annotators' differing results, one begun from a poor suggestion, to each page and an export."""

    def moved(every: int, start: int, end: int) -> Document:
        return gold.with_mentions(
            {m: replace(m, fragments=(Span(m.start + start, m.end - end),)) for m in gold.mentions[::every]}
        )

    def page(path: str) -> None:
        assert client.get(f"/projects/1{path}").status_code == 200

    team, other, suggested = Team(home, CHEMISTRY, model="none"), moved(5, 0, 1), moved(2, 1, 0)
    client, [task] = create_app(team.service).test_client(), team.add([gold.text])
    yield "store", lambda: (team.submit(task, gold, seconds=1e5), team.submit(task, other, seconds=1e5, id=9, by=2))
    with team.database.write() as db:
        put_suggestions(db, team.project.key, {9: {"result": write_result(suggested, read_config(CHEMISTRY))}})
    yield "first page", lambda: page("")
    yield "dispute page", lambda: page(f"/dispute?task={task}")
    yield "audit", lambda: audit_project(team.database, team.project.key, None, "cpu", lambda _: None)
    yield "audit against a model", lambda: list(disagreements(0, gold, suggested, suggested))
    for name in ("gold", "gold.xlsx", "gold.html"):
        yield f"export to {name}", partial(export_project, team.database, team.project, home / name, ExportOptions())


def regions(scratch: Path) -> None:
    """Processor time for ten times the regions in a task. Nested ones quote 100 times the words."""
    for shape, make, count in (("side by side", _crowded, 500), ("nested", _nested, 200)):
        print(f"{count} and {10 * count} regions, {shape}:")
        small, large = (_review_steps(scratch / str(n), make(n)) for n in (count, 10 * count))
        for (name, few), (_, many) in zip(small, large, strict=True):
            short, long = seconds(few), seconds(many)
            print(f"  {name}: {short:.2f} s and {long:.2f} s, ratio {long / short:.1f}", flush=True)


def _predict_after(home: Path, gold: Document) -> float:
    team = Team(home, CHEMISTRY)
    team.ask(["The model is loaded."])
    task, copy = team.add([gold.text, gold.text])
    team.open(task)
    team.submit(task, gold, seconds=1e5)
    return seconds(lambda: team.open(copy))


def _staggered(n_mentions: int) -> Document:
    """The most that memory takes in: one word over and over, under nine layers of mentions of every length."""
    lengths = cycle(range(1, MAX_WORDS + 1))
    layers = (pairwise(accumulate(islice(lengths, n_mentions // 9), initial=0)) for _ in range(9))
    spans = {Span(6 * first, 6 * last - 1) for layer in layers for first, last in layer}
    text = "amine " * (max(span.end for span in spans) // 6 + 1)
    return Document(text=text).annotated(Mention(label="ENTITY", fragments=(span,)) for span in spans)


def nested(scratch: Path) -> None:
    """Processor time for /predict of a text, after one annotation of it with 200 or 2,000 nested regions."""
    for make in (_nested, _staggered):
        short, long = (_predict_after(scratch / f"{make.__name__}{count}", make(count)) for count in (200, 2000))
        print(
            f"{make.__name__}: {short:.2f} s and {long:.2f} s, ratio {long / short:.1f}; "
            f"peak {megabytes('VmHWM'):.0f} MB"
        )


def _use_labels(home: Path, n_offered: int, n_used: int) -> None:
    labels = [f"L{number}" for number in range(n_offered)]
    team = Team(home, write_config(labels, ["NEAR"]), model="none", recipe=home.with_name("short.toml"))
    notes = [marked(f"Note {n} has [term{n % n_used}|{labels[n % n_used]}] and nothing else.") for n in range(600)]
    stored = seconds(lambda: team.correct(notes))
    start = time.process_time()
    try:
        team.retrain()
    except ModelError:
        print(f"{n_used} of {n_offered} in use: the run is refused after {time.process_time() - start:.1f} s")
        return
    trained, suggested = time.process_time() - start, seconds(lambda: team.ask([note.text for note in notes]))
    print(
        f"{n_used} of {n_offered} in use: storing {stored:.1f} s, a run {trained:.1f} s, suggesting {suggested:.1f} s; "
        f"peak {megabytes('VmHWM'):.0f} MB"
    )


def labels(scratch: Path) -> None:
    """Processor time for 600 short tasks, by the number of labels in the config and in use."""
    (scratch / "short.toml").write_text('encoders = ["light"]\n[training]\nepochs = 3\nlearning_rate = 1e-2\n')
    for n_offered, n_used in ((20, 20), (500, 20), (500, MAX_MENTION_LABELS), (500, 500)):
        _use_labels(scratch / f"{n_offered}-{n_used}", n_offered, n_used)


def _processor_seconds(part: Part) -> float:
    family = [psutil.Process(part.process.pid), *psutil.Process(part.process.pid).children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in family)


def _idle_stack(folder: Path, studio: Studio, n_projects: int, started: ExitStack) -> Stack:
    """A backend whose projects each have ten tasks and three corrections, too few for a run."""
    folder.mkdir()
    stack = Stack(folder, model="none", label_studio_url=studio.url, label_studio_token=studio.token)
    notes = [
        {"data": {"text": note.text}, "annotations": [{"result": []}] * (n < 3)} for n, note in enumerate(garden(10))
    ]
    for _ in range(n_projects):
        studio.api.import_tasks(number := studio.new_project(GARDEN), notes)
        sync(stack.database, studio.api, number)
    begun = time.time()
    started.enter_context(stack)
    wait_for(lambda: all(p["synced"] > begun and not p["jobs"] for p in stack.status()["projects"]), 900)
    return stack


def idle(scratch: Path) -> None:
    """Processor time of two idle backends side by side, over one `sync_seconds`."""
    studio = Studio(scratch)
    with ExitStack() as started:
        started.callback(stop, studio.part)
        stacks = {count: _idle_stack(scratch / str(count), studio, count, started) for count in (100, 1)}
        time.sleep(10)
        before = {count: _processor_seconds(stack.parts["backend"]) for count, stack in stacks.items()}
        time.sleep(span := LIMITS.sync_seconds)
        share = {n: (_processor_seconds(stack.parts["backend"]) - before[n]) / span for n, stack in stacks.items()}
    print(f"Of a core, 1 project takes {share[1]:.1%} and 100 take {share[100]:.1%}: ratio {share[100] / share[1]:.1f}")


TRIALS = {trial.__name__: trial for trial in (labels, mentions, regions, nested, long_text, bodies, idle)}

if __name__ == "__main__":
    torch.set_num_threads(1)
    gc.set_threshold(50_000)  # as every command does
    for chosen in sys.argv[1:] or TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            TRIALS[chosen](Path(folder))
