"""Who waits for the adapter, with Label Studio and Redis: waiting.py CORPORA [--download]

A project without a model holds CT-EBM-SP's training texts, of which ten are corrected. Every two seconds, an annotator
opens the next task and submits a correction again: through the light run, through the adapter's trial, and then while
nothing is trained. Times are the clock's, so the machine should be idle. With --download, the encoder is not on the
machine at first.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil

from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.tasks import config_for
from arcloop_projects.store import runs
from timing import seconds

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from servers import Stack, Studio, stop, wait_for

SETTLING_SECONDS = 60  # after the trial, in which its version's suggestions are sent to Label Studio
N_AT_REST = 40


def job_peak(stack: Stack) -> int:
    """The most bytes that any of the worker's present processes has ever held. It needs Linux."""
    peaks = [0]
    for process in psutil.Process(stack.parts["worker-0"].process.pid).children(recursive=True):
        with suppress(OSError, IndexError):
            peaks.append(1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
    return max(peaks)


def watch(stack: Stack, studio: Studio, project: int, annotation: dict) -> None:
    """Act as the annotator until the runs are long over, and print what was measured."""
    actions = {
        "Opening a task": partial(studio.api.call, "GET", f"/api/projects/{project}/next/"),
        "Submit": partial(
            studio.api.call, "PATCH", f"/api/annotations/{annotation['id']}/", {"result": annotation["result"]}
        ),
    }
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    start, ends, peak = time.monotonic(), {}, 0
    while len(times["Submit", "rest"]) < N_AT_REST:
        with stack.database.read() as db:
            active = runs.active_runs(db)
        is_settled = time.monotonic() - start > ends.get("trial", 0) + SETTLING_SECONDS
        phase = active[0].track if active else "rest" if is_settled else "settling"
        for name, action in actions.items():
            times[name, phase].append(seconds(action, time.perf_counter))
        ends[phase], peak = time.monotonic() - start, max(peak, job_peak(stack))
        time.sleep(2)
    print(*(run["outcome"] for run in stack.status(project)["runs"]), sep="\n")
    print(f"The light run ended after {ends['main']:.0f} s; the trial, {ends['trial'] / ends['main']:.1f} times that")
    for name in actions:
        trial, rest = times[name, "trial"], times[name, "rest"]
        print(
            f"{name}, in the trial against at rest: median {median(trial) / median(rest):.2f}, "
            f"slowest tenth {quantiles(trial, n=10)[-1] / quantiles(rest, n=10)[-1]:.2f}"
        )
    print(f"Peak memory of a job: {peak / 1e9:.1f} GB")


def main(corpora: Path, scratch: Path, *, download: bool) -> None:
    documents = labelled_documents([corpora / "ct-ebm-sp/train"])
    studio, config = Studio(scratch / "studio"), config_for(documents)
    project = studio.new_project(config, [document.text for document in documents])
    stack = Stack(scratch, workers=1, model="none", min_corrections=10**6, lease_seconds=None)
    del stack.environment["ARCLOOP_ENCODER"]
    stack.environment |= {"HF_HOME": str(scratch / "cache")} if download else {}
    with stack:
        stack.connect(studio, project)
        for task, document in zip(studio.tasks(project)[:10], documents, strict=False):
            annotation = studio.submit(task["id"], write_result(document, read_config(config)), lead_time=600.0)
        wait_for(lambda: (stack.status(project) or {}).get("corrected") == 10)
        stack.run("retrain", "--project", project)
        watch(stack, studio, project, annotation)
    stop(studio.part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--download", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.corpora, Path(folder), download=given.download)
