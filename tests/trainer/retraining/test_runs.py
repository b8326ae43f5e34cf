"""Whole runs, with the real jobs in this process."""

import pytest

from arcloop.models.manifest import read_manifest
from arcloop.neural.weights import read_tensors
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import jobs, runs, versions
from arcloop_projects.store.records import JobKind
from arcloop_trainer.jobs import pretrain
from arcloop_trainer.jobs.context import JobContext, LeaseLost
from arcloop_trainer.retraining import recipes
from arcloop_trainer.retraining.comparison import counts_by_label
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.training.plan import Plan
from arcloop_trainer.training.recipe import read_recipe
from events import moment
from samples import GARDEN, garden, marked, scrambled
from team import Team

NOTES = garden(12, seed=3)
WIDER = write_config(["PLANT", "TOOL", "DAY"], ["CUTS"], codes=True)


@pytest.fixture
def team(tmp_path, garden_model):
    (tmp_path / "short.toml").write_text("[retraining]\nepochs = 1\nmin_steps = 8\nlearning_rate = 1e-4\n")
    return Team(tmp_path / "home", model=garden_model, recipe=tmp_path / "short.toml")


def prepared(team):
    """The plan and the material of a run that has done its first job."""
    team.request_run()
    team.work(until=JobKind.MEMBER)
    [work] = team.service.settings.models.glob("*/work-*")
    plan = Plan.from_json((work / "plan.json").read_text(), team.service.settings.models)
    return {d.text: d for d in (*plan.train, *plan.valid)}, Material.from_json((work / "material.json").read_text())


def test_a_task_submitted_unchanged_and_unread_is_not_learnt_from_but_a_quick_correction_is(team):
    unread, read, corrected, truth = team.add([document.text for document in NOTES[:4]])
    team.submit(unread, team.open(unread), seconds=1.5)
    team.submit(read, team.open(read), seconds=20)
    team.submit(corrected, team.open(corrected).annotated(NOTES[2].mentions[:1]), seconds=1.5)
    team.submit(truth, team.open(truth), seconds=1.5, ground_truth=True)
    assert set(prepared(team)[0]) == {document.text for document in NOTES[1:4]} and team.status()["corrected"] == 4


def test_a_task_opened_before_a_label_was_added_says_nothing_of_that_label(team):
    early, late = team.add([document.text for document in NOTES[:2]])
    team.configure(WIDER)
    team.submit(early, NOTES[0], seconds=1500)
    team.submit(late, NOTES[1], seconds=30)
    documents = prepared(team)[0]
    assert [documents[note.text].unchecked for note in NOTES[:2]] == [{"DAY"}, set()]


def test_imported_gold_says_nothing_of_a_label_that_its_corpus_never_uses(team):
    team.configure(WIDER)
    dated = [marked("On [Monday|DAY] we cut the [ivy|PLANT]."), marked("We left the [fern|PLANT] alone.")]
    for created, documents in ((100, NOTES[:2]), (200, dated)):
        for task, document in zip(
            team.add([d.text for d in documents], created_at=moment(created)), documents, strict=True
        ):
            team.submit(task, document, seconds=None, parent_prediction=None)
    documents = prepared(team)[0]
    assert documents[NOTES[0].text].unchecked == {"DAY"} and documents[dated[1].text].unchecked == {"TOOL", "CUTS"}


def test_spans_that_an_edit_of_the_text_has_misplaced_are_not_learnt_from(team):
    edited, _ = team.correct(NOTES[:2])
    team.send(
        "TASKS_CREATED", tasks=[{"id": edited, "data": {"text": f"Note: {NOTES[0].text}"}, "updated_at": moment(9)}]
    )
    assert set(prepared(team)[0]) == {NOTES[1].text}


def test_a_run_is_bounded_and_takes_the_newest_corrections(tmp_path, garden_model):
    team, notes = Team(tmp_path, model=garden_model, max_training_documents=10), garden(40, seed=3)
    team.correct(notes)
    documents = prepared(team)[0]
    assert len(documents) == 10 and {note.text for note in notes[-5:]} <= set(documents)


def test_nothing_is_judged_on_what_the_starting_model_learnt_from(team):
    team.correct(garden(30))
    [version] = team.retrain()
    assert (version["held_out"], version["trained_on"], version["scores"]["f1"]) == (0, 30, None) and version[
        "promoted"
    ]


def test_scrambled_gold_is_refused_set_aside_and_can_be_vouched_for(team, cli):
    before = team.ask([NOTES[0].text])
    team.correct(NOTES[:4], by=1)
    spoilt = team.correct(scrambled(garden(16, seed=8)), by=2, ground_truth=True)
    refused, clean = team.retrain()
    assert not refused["promoted"] and "16 tasks by annotator 2" in refused["reason"]
    assert clean["promoted"] and clean["trained_on"] + clean["held_out"] == 4
    assert team.status()["scrambled_tasks"] == spoilt and team.ask([NOTES[0].text]) == before
    assert "look scrambled" in cli("status").out and "16 annotation(s)" in cli("trust").out
    assert len(prepared(team)[0]) == 20 and not team.status()["scrambled_tasks"]


def test_a_run_that_began_before_a_rollback_does_not_undo_it(team, cli):
    team.correct(NOTES)
    assert team.retrain()[0]["promoted"]
    team.correct(garden(1, seed=4))
    team.request_run()
    team.work(until=JobKind.MEMBER)
    cli("rollback")
    team.work()
    found = team.status()
    assert found["serving"] == 0 and "rolled back" in found["versions"][1]["reason"]
    assert "`arcloop rollback 2`" in found["versions"][1]["remedy"]


def test_asking_twice_makes_one_run_unless_something_has_changed(team, cli):
    team.correct(NOTES[:3])
    first = team.request_run()
    team.work(until=JobKind.MEMBER)
    assert team.request_run() == first and "already" in cli("retrain").out
    team.correct(NOTES[3:4])
    assert team.request_run() == team.request_run() == first + 1


def test_a_version_is_not_made_again_from_the_same_corrections_and_settings(team, cli):
    team.correct(NOTES[:4])
    assert [len(team.retrain()) for _ in range(3)] == [1, 0, 0]
    assert "Version 1 has learnt these corrections already" in team.status()["runs"][0]["outcome"]
    cli("set", "max_training_documents=100")
    assert len(team.retrain()) == 1


def test_a_cancelled_run_publishes_nothing_and_does_not_start_again_by_itself(tmp_path, garden_model, cli):
    team = Team(tmp_path / "home", model=garden_model, min_corrections=3, quiet_seconds=0)
    team.correct(NOTES[:3])
    team.work(until=JobKind.MEMBER)
    with team.database.write() as db:
        job = jobs.claim(db, jobs.find_jobs(db, kind=JobKind.MEMBER)[0].id, lease=99)
    assert "Run 1 is cancelled" in cli("cancel").out and "no run to cancel" in cli("cancel").out
    with pytest.raises(LeaseLost), JobContext(team.service.settings, team.database, job).finishing():
        pass
    team.work()
    assert [run["state"] for run in team.status()["runs"]] == ["cancelled"]


def test_status_does_not_call_a_run_running_when_no_worker_is_alive(team, cli):
    team.correct(NOTES[:3])
    team.request_run()
    team.work(until=JobKind.MEMBER)
    shown = cli("status").out
    assert "No worker is alive" in shown and "): waiting for a worker." in shown and "running" not in shown


def test_a_trial_waits_for_a_gpu_without_holding_up_the_main_run(tmp_path, garden_model, monkeypatch):
    monkeypatch.setattr(recipes, "MIN_TRIAL_DOCUMENTS", 10)
    team = Team(tmp_path, model=garden_model)
    team.correct(NOTES)
    with team.database.write() as db:
        jobs.report_worker(db, "gpu", ["local"], cuda=True)
    team.request_run()
    team.work(until=JobKind.MEMBER)
    with team.database.write() as db:
        [waiting] = jobs.find_jobs(db, kind=JobKind.PREPARE, state="waiting")
    team.do(waiting)
    with team.database.read() as db:
        tracks = {run.id: run.track for run in runs.active_runs(db, team.project.key)}
        assert {(tracks[job.run], job.gpu) for job in jobs.find_jobs(db, kind=JobKind.MEMBER)} == {
            ("main", False),
            ("trial", True),
        }
    assert len(list(team.service.settings.models.glob("*/work-*/plan.json"))) == 2


def test_a_damaged_serving_version_gives_way_to_the_last_good_one_and_the_lead_is_told(team, cli):
    for notes in (NOTES[:4], NOTES[4:5]):
        team.correct(notes)
        assert team.retrain()[0]["promoted"]
    with team.database.read() as db:
        folder = team.service.settings.models / versions.serving_version(db, team.project).folder
    weights = folder / next(iter(read_manifest(folder).checksums))
    whole = weights.read_bytes()
    weights.write_bytes(b"spoilt")
    assert team.ask([NOTES[5].text])[0].mentions
    found = team.status()
    assert found["serving"] == 1 and "Version 2 is damaged" in found["errors"][0]
    assert "`arcloop rollback 2`" in found["errors"][0]
    assert weights.name in cli("rollback", 2, code=1).err and team.status()["serving"] == 1
    weights.write_bytes(whole)
    cli("rollback", 2)
    found = team.status()
    assert (found["serving"], found["errors"]) == (2, []) and "damaged" not in found["versions"][1]


def test_a_new_label_is_learnt_from_a_few_tasks_and_the_old_ones_are_kept(tmp_path, garden_model):
    def dated(note):
        day = marked(f"On [{note.text.split()[1]}|DAY]").mentions
        return note.annotated([*note.mentions, *day], note.relations)

    (tmp_path / "r.toml").write_text(
        "[retraining]\nepochs = 1\nmin_steps = 50\nbatch_words = 300\nlearning_rate = 8e-3\n"
    )
    team = Team(tmp_path, GARDEN, model=garden_model, recipe=tmp_path / "r.toml")
    team.add([note.text for note in garden(30, seed=6)])
    team.configure(WIDER)
    team.correct([dated(note) for note in garden(8, seed=7)])
    [version] = team.retrain()
    assert version["promoted"] and "adds DAY" in version["reason"]
    counts = counts_by_label(zip(map(dated, NOTES), team.ask([note.text for note in NOTES]), strict=True))
    assert set(counts) == {"DAY", "PLANT", "TOOL", "CUTS", "code"} and min(found.f1 for found in counts.values()) > 0.8


def test_with_no_model_a_project_reads_its_own_texts_and_serves_nothing_useless(tmp_path, monkeypatch):
    small = read_recipe("fresh").adjusted(n_members=1, epochs=1)
    monkeypatch.setattr(recipes, "read_recipe", lambda name: small)
    monkeypatch.setattr(recipes, "MIN_PRETRAINING_WORDS", 500)
    monkeypatch.setattr(pretrain, "MAX_EPOCHS", 1)
    team = Team(tmp_path, model="none")
    team.add([note.text for note in garden(30, seed=6)])
    team.correct(NOTES)
    team.request_run()
    team.work(until=JobKind.PRETRAIN)
    assert [job["name"] for job in team.status()["jobs"]] == ["Reading the project's texts"]
    team.work(until=JobKind.FINISH)
    [work] = team.service.settings.models.glob("*/work-*")
    pretrained, trained = (
        read_tensors(work / name / "weights.safetensors") for name in ("encoder", "member-0/member-0")
    )
    assert (pretrained["table.weight"] - trained["encoder.table.weight"]).abs().mean() < 0.002
    team.work()
    assert not team.status()["versions"][0]["promoted"] and team.ask([NOTES[0].text])[0].mentions  # from memory
