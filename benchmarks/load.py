"""Twenty simulated annotators on a loopback backend while it retrains. It stops by itself after a minute.

Each makes Label Studio's calls for a task (/health, /setup, /predict, the webhook) and then
pauses for one to three seconds, which is some thirty times a person's pace.
"""

import random
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from arcloop.api import load
from arcloop.document import Document
from arcloop.formats.corpus import read_corpus
from arcloop_cli.up.demos import TEXTS

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from events import annotated, predict_body
from samples import CHEMISTRY
from servers import Stack, wait_for

N_ANNOTATORS, SECONDS, MAX_TASKS = 20, 60, 100
TIMEOUTS = {"/health": 1, "/setup": 3, "/predict": 100, "/webhook": 1}  # Label Studio's own
Call = tuple[str, float, bool]


def annotate(stack: Stack, number: int, documents: list[Document], end: float) -> list[Call]:
    rng, calls = random.Random(number), []
    with httpx.Client(base_url=stack.url, auth=stack.http.auth, timeout=100, trust_env=False) as http:
        for turn in range(MAX_TASKS):
            time.sleep(rng.uniform(1, 3))
            if time.monotonic() > end:
                break
            document = rng.choice(documents)
            asked = predict_body([document.text], CHEMISTRY)
            bodies = [
                None,
                {"project": asked["project"], "schema": CHEMISTRY},
                asked,
                annotated(document, 1000 * number + turn, by=number, config=CHEMISTRY),
            ]
            for route, body in zip(TIMEOUTS, bodies, strict=True):
                start = time.perf_counter()
                try:
                    succeeded = http.request("POST" if body else "GET", route, json=body).is_success
                except httpx.HTTPError:
                    succeeded = False
                calls.append((route, time.perf_counter() - start, succeeded))
    return calls


def main(scratch: Path) -> bool:
    texts = [
        f"{entry.text}Batch {number}." for entry in read_corpus(TEXTS / "chemistry").entries for number in range(30)
    ]
    documents = load("chemistry").annotate_all(texts)
    with (
        Stack(scratch, workers=1, secret="benchmark", lease_seconds=None) as stack,
        ThreadPoolExecutor(N_ANNOTATORS) as pool,
    ):
        stack.http.auth = ("arcloop", "benchmark")
        for number, document in enumerate(documents, 1):
            stack.post("/webhook", annotated(document, number, config=CHEMISTRY))

        def is_training() -> bool:
            return any(job["kind"] == "member" and job["state"] == "running" for job in stack.status(1)["jobs"])

        wait_for(is_training)
        end, samples = time.monotonic() + SECONDS, []
        working = [pool.submit(annotate, stack, number, documents, end) for number in range(1, N_ANNOTATORS + 1)]
        while time.monotonic() < end:
            samples.append(is_training())
            time.sleep(2)
        calls = [call for future in working for call in future.result()]
        stored = stack.status(1)["corrected"] - len(documents)
    times = defaultdict(list)
    for route, duration, _ in sorted(calls):
        times[route].append(duration)
    for route, own in times.items():
        middle, p99, longest = (1000 * own[int(share * (len(own) - 1))] for share in (0.5, 0.99, 1))
        print(f"{route:9} {len(own)} calls: median {middle:.0f} ms, p99 {p99:.0f} ms, longest {longest:.0f} ms")
    n_failed, n_late = (
        sum(not call[2] for call in calls),
        sum(duration > TIMEOUTS[route] for route, duration, _ in calls),
    )
    n_lost = len(times["/webhook"]) - stored
    print(
        f"failed {n_failed}, late {n_late}, corrections lost {n_lost}; "
        f"training ran {sum(samples) / len(samples):.0%} of the time"
    )
    return not (n_failed or n_late or n_lost)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
