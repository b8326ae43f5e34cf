import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop_labelstudio.payloads import Event, checked
from arcloop_projects.corpora.exporting import ExportOptions, export_project
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.intake.events import take_event
from arcloop_projects.store import jobs, projects, runs, tables, versions
from arcloop_projects.store.database import Database, StoreError
from arcloop_trainer.dispatch import scheduler
from events import annotated, capture, event, moment
from samples import content, files_of, garden, marked

A, B, C, D = garden(4)


def take(database, *bodies):
    for body in bodies:
        project = take_event(database, checked(Event, body))
    return project


def gold(database, number=1):
    with database.read() as db:
        return {task.id: content(task.document) for task in iter_gold_tasks(db, projects.named(db, str(number)))}


def test_the_migrations_make_the_tables_that_the_code_uses_even_when_run_at_once(database_url):
    first, *others = (
        [Database(database_url)]
        if "sqlite" in database_url
        else ThreadPoolExecutor(3).map(Database, [database_url] * 3)
    )
    with first.read() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
    for opened in (first, *others):
        opened.close()


def test_a_newer_format_is_refused(database, database_url):
    with database.write() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(StoreError, match="has format 99"):
        Database(database_url)


def test_repeated_late_and_reordered_events_give_the_same_state(database):
    for project in range(1, 9):
        bodies = [
            annotated(A, 1, project=project),
            annotated(A.annotated(A.mentions[:1]), 1, at=5, project=project) | {"action": "ANNOTATION_UPDATED"},
            annotated(B, 2, project=project),
            event("ANNOTATIONS_DELETED", project=project, annotations=[{"id": 2}]),
            annotated(C, 3, project=project),
            event("TASKS_DELETED", project=project, tasks=[{"id": 3}]),
            annotated(D, 4, project=project),
        ] * 2
        random.Random(project).shuffle(bodies)
        take(database, *bodies)
        assert gold(database, project) == {1: content(A.annotated(A.mentions[:1])), 4: content(D)}
    with database.read() as db:
        stored = json.dumps(
            [
                [row.result for row in db.execute(sa.select(tables.annotations))],
                list(db.scalars(sa.select(tables.tasks.c.data))),
            ]
        )
    assert C.text not in stored  # what is deleted is erased


def test_a_new_task_that_takes_a_deleted_ones_id_is_kept(database):
    old, new = annotated(A, 1, created_at=moment(1)), annotated(B, 1, at=9, created_at=moment(9))
    new["task"] |= {"created_at": moment(8), "updated_at": moment(9)}
    take(database, old, event("TASKS_DELETED", tasks=[{"id": 1}]), new, old)
    assert gold(database) == {1: content(B)}


def test_skips_and_bulk_conversions_are_not_gold_until_someone_saves_them(database):
    for name in ("annotation-created-skipped", "annotations-created"):
        assert gold(database, take(database, capture(f"webhook-{name}")).number) == {}
    take(database, annotated(A, 1, parent_prediction=7, lead_time=None, updated_by=None))
    assert gold(database) == {}
    take(database, annotated(A, 1, at=2, parent_prediction=7))
    assert gold(database) == {1: content(A)}


def test_odd_characters_keep_their_offsets(database):
    document = marked("\ufeff\0😀\ud800\r\n<b>[fern|PLANT]</b>")
    take(database, annotated(document, 2**40))
    assert gold(database) == {2**40: content(document)}


def test_a_reinstalled_label_studio_does_not_touch_the_project_that_had_its_number(database):
    old = take(database, annotated(A, 1))
    take(database, annotated(B, 1, born=500), annotated(C, 2))
    assert gold(database) == {1: content(B)}
    assert gold(database, f"1.{old.created}") == {1: content(A), 2: content(C)}


def test_export_is_repeatable_links_its_warnings_and_splits_by_seed(database, tmp_path):
    bodies = [annotated(document, number) for number, document in enumerate(garden(10), 1)]
    bodies[1]["annotation"]["result"][-1]["to_id"] = "gone"
    project = take(database, *bodies, annotated(A.annotated(()), 1, id=50, by=2, at=0, lead_time=0.1))
    settings = Settings(home=tmp_path / "home", label_studio_url="http://studio.example")
    options = ExportOptions(split=(8, 1, 1), per_annotator=True, settings=settings)
    [problem] = export_project(database, project, tmp_path / "one", options).problems
    export_project(database, project, tmp_path / "two", options)
    assert "http://studio.example/projects/1/data?task=2" in problem.place.name and "has lost one" in problem.cause
    assert files_of(tmp_path / "one") == files_of(tmp_path / "two")
    assert [len(files_of(tmp_path / "one/gold" / part, "*.ann")) for part in ("train", "dev", "test")] == [8, 1, 1]
    assert list(files_of(tmp_path / "one/annotator-2", "*.ann").values()) == [b""]
    first = json.loads((tmp_path / "one/manifest.json").read_text())["documents"][0]
    assert (first["task"], first["sources"][0]["annotator"], len(first["sha256"])) == (1, 1, 2)
    with pytest.raises(ArcloopError, match="Nothing was written"):
        export_project(database, project, tmp_path / "strict", ExportOptions(strict=True))
    assert not list(tmp_path.glob("*strict*"))


def tick(database, tmp_path, **settings):
    with database.write() as db:
        return scheduler.schedule(db, Settings(home=tmp_path, **{"quiet_seconds": 0, **settings}), {})


def run_states(database):
    with database.read() as db:
        return [run.state for run in runs.recent_runs(db, 1, 1000)]


def test_a_burst_of_500_corrections_gives_one_running_and_one_queued_run(database, tmp_path):
    def send(number):
        take(database, event("START_TRAINING"), annotated(A, number))
        if number % 10 == 0:
            tick(database, tmp_path)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(1, 501)))
    take(database, event("START_TRAINING"))
    assert run_states(database) == ["queued", "running"] and len(gold(database)) == 500


def test_a_run_waits_for_enough_corrections_and_for_quiet(database, tmp_path):
    take(database, *(annotated(A, number) for number in range(1, 10)), annotated(A, 20, was_cancelled=True))
    tick(database, tmp_path)
    take(database, annotated(A, 10))
    tick(database, tmp_path, quiet_seconds=500)
    assert run_states(database) == []
    tick(database, tmp_path, quiet_seconds=500, max_wait_seconds=0)
    assert run_states(database) == ["queued"]


def test_a_lost_job_goes_to_another_worker_and_its_first_holder_is_fenced_off(database, tmp_path):
    take(database, event("START_TRAINING"))
    [job] = tick(database, tmp_path)
    holders = []
    for _ in range(jobs.MAX_LOST):
        with database.write() as db:
            holders.append(jobs.claim(db, job.id, lease=-1))
            assert jobs.claim(db, job.id, lease=9) is None
            assert not any(jobs.update_held(db, old, state="done") for old in holders[:-1])
        tick(database, tmp_path)
    assert run_states(database) == ["queued", "failed"] and not tick(database, tmp_path)  # the retry waits
    with database.write() as db:
        scheduler.resume(db, Settings(home=tmp_path))
    assert [found.kind for found in tick(database, tmp_path)] == ["prepare"]


def test_pruning_and_rollback(database):
    key = take(database, annotated(A, 1)).key
    with database.write() as db:
        for number in range(1, 12):
            versions.add_version(db, key, f"f{number}", {}, promoted=number <= 7)
        assert [v.number for v in versions.all_versions(db, key) if v.folder] == [3, 4, 5, 6, 7, 10, 11]
        assert [versions.roll_back(db, projects.by_key(db, key), wanted) for wanted in (None, 11, 0)] == [6, 11, 0]
        with pytest.raises(ArcloopError, match="keeps no version 2"):
            versions.roll_back(db, projects.by_key(db, key), 2)
