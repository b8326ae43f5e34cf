"""How the project page, `status` and /metrics grow with a project: 500, 5,000 and 50,000 corrections.

Each project has ten annotators, and a tenth of its tasks are doubled, a tenth blind and a twentieth hasty. Nothing has
been trained, so every correction is new. One more arrives before each load, and the load has to count it. The sizes
take turns, so that a busy machine slows them alike. Give a PostgreSQL server's URL, without a database, to use that.
"""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

import sqlalchemy as sa

from arcloop_backend.app import create_app
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.records import AnnotationRecord, ProjectRecord, TaskRecord
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.review.counting import catch_up, glance
from arcloop_projects.status import status
from arcloop_projects.store import corrections, projects

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import GARDEN, garden

SIZES, N_LOADS = (500, 5000, 50_000), 21
NOTES = garden(100)
WHOLE = [write_result(note, read_config(GARDEN)) for note in NOTES]
PARTIAL = [write_result(note.annotated(note.mentions[:2]), read_config(GARDEN)) for note in NOTES]


def correction(number: int) -> tuple[TaskRecord, AnnotationRecord]:
    """Every tenth is a second, different annotation of the task before."""
    is_second, is_blind, is_hasty = number % 10 == 9, number % 10 == 3, number % 20 == 5
    task = number - is_second
    note, whole, partial = NOTES[task % 100], WHOLE[task % 100], PARTIAL[task % 100]
    suggestion = {
        "model_version": "v1",
        "result": [] if is_blind else whole if is_hasty else partial,
        "blind": is_blind,
    }
    return TaskRecord(id=task, data={"text": note.text, "name": f"note-{task}"}, updated=1), AnnotationRecord(
        id=number,
        task=task,
        annotator=(number + number // 10) % 10,
        result=partial if is_second else whole,
        updated=1.7e9 + 60 * number,
        seconds=0.5 if is_hasty else 20 + number % 7 + 20 * is_blind,
        prediction=number,
        suggestion=suggestion,
    )


class Backend:
    """A backend whose one project has so many corrections."""

    def __init__(self, home: Path, size: int, database_url: str) -> None:
        self.service = Service(home, {"ARCLOOP_MODEL": "none", "ARCLOOP_DATABASE_URL": database_url})
        self.client, self.size = create_app(self.service).test_client(), 0
        with self.service.database.write() as db:
            self.key = projects.register(db, ProjectRecord(number=1, created=1, label_config=GARDEN)).key
        while self.size < size:
            self.correct(500)
        start = time.process_time()
        catch_up(self.service.database, self.service.settings, self.key)
        print(f"{size:,}: counting all once takes {time.process_time() - start:.1f} s of processor time", flush=True)

    def correct(self, count: int) -> None:
        """Store more corrections."""
        tasks, annotations = zip(*map(correction, range(self.size, self.size + count)), strict=True)
        with self.service.database.write() as db:
            corrections.put_tasks(db, self.key, tasks)
            corrections.put_annotations(db, self.key, annotations)
        self.size += count

    def get(self, path: str) -> None:
        """Load a page."""
        assert self.client.get(path).status_code == 200

    def status(self) -> None:
        """What `arcloop status` does once Python has started."""
        glance(self.service.database, self.service.settings)
        with self.service.database.read() as db:
            assert not status(db, self.service.settings)["projects"][0]["counting"]


LOADS: dict[str, Callable[[Backend], None]] = {
    "project page": lambda backend: backend.get("/projects/1"),
    "checklist": lambda backend: backend.get("/projects/1/checklist"),
    "status": Backend.status,
    "/metrics": lambda backend: backend.get("/metrics"),
}


def new_database(server: str, size: int) -> str:
    """The URL of an empty database on that PostgreSQL server."""
    with sa.create_engine(f"{server}/postgres", isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE pages_{size}")
    return f"{server}/pages_{size}"


def main(server: str = "") -> None:
    """Print each load's median time at each size, and the ratios between sizes."""
    times: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    clocks = {"elapsed": time.perf_counter, "processor": time.process_time}
    with tempfile.TemporaryDirectory() as folder:
        backends = {
            size: Backend(Path(folder, str(size)), size, server and new_database(server, size)) for size in SIZES
        }
        for _ in range(N_LOADS):
            for name, load in LOADS.items():
                for size, backend in backends.items():
                    backend.correct(1)
                    starts = {kind: clock() for kind, clock in clocks.items()}
                    load(backend)
                    for kind, clock in clocks.items():
                        times[name, kind, size].append(clock() - starts[kind])
    for kind in clocks:
        for name in LOADS:
            medians = [median(times[name, kind, size]) for size in SIZES]
            ratios = " and ".join(f"{larger / smaller:.2f}" for smaller, larger in pairwise(medians))
            print(f"{name}, {kind}: {', '.join(f'{1000 * m:.0f}' for m in medians)} ms; ratios {ratios}")


if __name__ == "__main__":
    main(*sys.argv[1:])
