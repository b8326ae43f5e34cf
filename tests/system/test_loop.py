"""The loop in real processes, and what happens when they die."""

import itertools
import os
import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from arcloop.neural.folder import load_model
from arcloop_projects.store import jobs
from arcloop_trainer.training.plan import Plan
from events import annotated, event, predict_body
from samples import garden, scrambled, write_brat
from servers import Stack, crash, wait_for

NOTES = garden(20)


@pytest.fixture
def brief_recipe(tiny_recipe, tmp_path):
    """For a run that goes on from a trained model, or whose model is never asked."""
    (path := tmp_path / "brief.toml").write_text(tiny_recipe.read_text().replace("min_steps = 120", "min_steps = 32"))
    return path


def correct(stack, documents, first=1):
    for number, document in enumerate(documents, first):
        stack.post("/webhook", annotated(document, number))


def suggestion(stack):
    return stack.post("/predict", predict_body([garden(2, seed=9)[1].text]))["results"][0]


def training(stack):
    found = stack.status(1)
    return [job for job in found["jobs"] if job["kind"] == "member" and job["state"] == "running"] if found else []


def test_without_redis_a_new_schema_is_learnt_swapped_in_and_rolled_back(tmp_path, tiny_recipe, cli):
    base = write_brat([*garden(6, seed=4), *NOTES], tmp_path / "base")
    with (
        Stack(tmp_path, recipe=tiny_recipe, base_corpus=base, min_corrections=20) as stack,
        ThreadPoolExecutor() as pool,
    ):
        assert suggestion(stack)["result"] == []
        correct(stack, NOTES)
        done = threading.Event()

        def keep_asking():
            seen = set()
            while not done.wait(0.2):
                seen.add(suggestion(stack)["model_version"])
            return seen | {suggestion(stack)["model_version"]}

        asking = pool.submit(keep_asking)
        try:
            wait_for(lambda: training(stack))
            plan = Plan.from_json(next(stack.settings.models.glob("*/work-*/plan.json")).read_text(), tmp_path)
            [first] = stack.settled(1, 1)["versions"]
        finally:
            done.set()
        assert asking.result() == {"untrained", "arcloop-v1"} and first["scores"]["f1"] > 0.8
        # The base corpus is replayed, but not its copies of the held-out documents.
        assert (len(plan.train), len(plan.valid)) == (22, 4) and not {d.text for d in plan.train} & {
            d.text for d in plan.valid
        }
        assert "serving" in cli("status").out and "cuts" in str(suggestion(stack))
        cli("rollback")
        assert suggestion(stack)["model_version"] == "untrained"
        cli("rollback", 1)
        cli("set", "mention_threshold=0.999999")
        assert suggestion(stack)["result"] == [] and suggestion(stack)["model_version"].startswith("arcloop-v1-")
        assert "Using the store alone" in cli("export", "--project", 1, "--out", tmp_path / "gold").err
        assert len(list((tmp_path / "gold").glob("*.ann"))) == 20 and "trimmed" not in stack.logs()


def test_two_workers_share_a_run_and_scrambled_labels_are_not_promoted(
    tmp_path, brief_recipe, garden_model, postgres_url, redis_installed
):
    with Stack(
        tmp_path, workers=2, database_url=postgres_url, recipe=brief_recipe, model=garden_model, min_corrections=20
    ) as stack:
        before = suggestion(stack)
        correct(stack, scrambled(NOTES))
        wait_for(lambda: len(training(stack)) == 2)
        [version] = stack.settled(1, 1)["versions"]
        assert not version["promoted"] and version["kept"] and suggestion(stack) == before
        assert len(stack.status()["workers"]) == 2


def test_nothing_acknowledged_is_lost_when_everything_is_killed(tmp_path, tiny_recipe, database_url, redis_installed):
    with Stack(tmp_path, workers=1, database_url=database_url, recipe=tiny_recipe, min_corrections=1000) as stack:
        acknowledged = []

        def send():
            for number in itertools.count(1):
                stack.post("/webhook", annotated(NOTES[number % 20], number))
                acknowledged.append(number)

        with ThreadPoolExecutor() as pool:
            pool.submit(send)
            wait_for(lambda: len(acknowledged) >= 20)
            crash(stack.parts["backend"])
        assert stack.status(1)["corrected"] >= len(acknowledged)
        stack.start("backend")
        stack.post("/train", {"project": "1.0"})
        wait_for(lambda: training(stack))
        for name in ("worker-0", "redis"):
            crash(stack.parts[name])
        stack.post("/webhook", annotated(NOTES[0], 5000))  # needs no Redis
        stack.start("redis")
        wait_for(
            lambda: (
                (stack.scratch / "redis").exists() and not training(stack) and stack.redis.llen("rq:queue:arcloop") == 2
            )
        )
        stack.redis.flushall()
        stack.start("worker-0")
        wait_for(lambda: training(stack))
        stack.redis.flushall()
        crash(stack.parts["backend"])
        stack.start("backend")
        found = stack.settled(1, 1, seconds=120)
        assert [run["state"] for run in found["runs"]] == ["done"] and found["new_corrections"] == 1
        assert suggestion(stack)["model_version"] == "arcloop-v1"


def test_a_worker_killed_alone_leaves_no_job_running(tmp_path, tiny_recipe, redis_installed):
    with Stack(tmp_path, workers=1, recipe=tiny_recipe, lease_seconds=500) as stack:
        correct(stack, NOTES)
        wait_for(lambda: training(stack))
        worker = stack.parts["worker-0"].process
        children = psutil.Process(worker.pid).children()
        worker.kill()
        wait_for(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))
        with stack.database.read() as db:
            assert children and not jobs.find_jobs(db, state="running")


def test_a_runs_jobs_share_a_process_that_ends_with_the_run(tmp_path, brief_recipe, redis_installed):
    with Stack(tmp_path, workers=1, recipe=brief_recipe, min_corrections=20) as stack:
        worker, processes = psutil.Process(stack.parts["worker-0"].process.pid), set()

        def job_processes():
            with suppress(psutil.NoSuchProcess):
                return [child for child in worker.children() if child.name() != "sh"]  # that one removes its scratch
            return job_processes()

        correct(stack, NOTES)
        wait_for(lambda: processes.update(job_processes()) or stack.status(1)["versions"])
        wait_for(lambda: not job_processes())
        assert 0 < len(processes) < stack.logs().count(" took ") == 4


@pytest.fixture
def small_disk(tmp_path):
    """A real file system that can be filled, if this user may mount one."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mounted = (
        os.geteuid() == 0
        and subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", folder], capture_output=True, check=False
        ).returncode
        == 0
    )
    if not mounted:
        pytest.skip("filling a disk needs the right to mount a small one")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_during_a_save_serves_no_half_model_and_the_run_is_retried(
    tmp_path, brief_recipe, garden_model, small_disk
):
    with Stack(
        tmp_path, recipe=brief_recipe, model=garden_model, models_dir=small_disk / "models", min_corrections=20
    ) as stack:
        before = suggestion(stack)
        correct(stack, NOTES)
        wait_for(lambda: list(small_disk.glob("models/*/work-*/member-1")))
        with pytest.raises(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            for _ in range(1000):
                filler.write(bytes(2**16))
        wait_for(lambda: "No space left" in str(stack.status(1)["errors"]))
        assert (
            suggestion(stack) == before
            and not stack.status(1)["versions"]
            and not list(small_disk.glob("models/*/*run-*"))
        )
        (small_disk / "filler").unlink()
        assert stack.settled(1, 1)["corrected"] == 20
        [folder] = small_disk.glob("models/*/*")
        assert load_model(folder).annotate(NOTES[:1])[0].mentions


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_correction_that_cannot_be_written_is_not_acknowledged(tmp_path):
    with Stack(tmp_path) as stack:
        stack.post("/webhook", event("PROJECT_UPDATED"))
        backend = stack.parts["backend"].process.pid
        resource.prlimit(backend, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        assert stack.http.post("/webhook", json=annotated(NOTES[0], 1)).status_code == 503
        resource.prlimit(backend, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        correct(stack, NOTES[1:2], first=2)
        assert stack.status(1)["corrected"] == 1
