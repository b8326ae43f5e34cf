"""Whole runs, with the real jobs in this process."""

import shutil
from dataclasses import replace

import pytest

from arcloop.api import load
from arcloop.models.manifest import read_manifest
from arcloop.neural.sources import load_predictor
from arcloop.neural.weights import read_tensors
from arcloop.scoring.metrics import by_label
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import jobs, versions
from arcloop_projects.store.records import JobKind
from arcloop_trainer.jobs import pretrain
from arcloop_trainer.jobs.context import JobContext, LeaseLost
from arcloop_trainer.retraining import recipes
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.training.plan import Plan
from arcloop_trainer.training.recipe import read_recipe
from events import moment
from samples import content, garden, marked, scrambled
from team import Team

NOTES = garden(12, seed=3)
WIDER = write_config(["PLANT", "TOOL", "DAY"], ["CUTS"], codes=True)


@pytest.fixture
def team(tmp_path, garden_model):
    (tmp_path / "short.toml").write_text("[retraining]\nepochs = 1\nmin_steps = 8\nlearning_rate = 1e-4\n")
    return Team(tmp_path / "home", model=garden_model, recipe=tmp_path / "short.toml")


def dated(notes):
    """With a label that the model lacks, so that a version is served."""
    return [n.annotated([*n.mentions, *marked(f"On [{n.text.split()[1]}|DAY]").mentions], n.relations) for n in notes]


@pytest.fixture
def learner(tmp_path, garden_model):
    (tmp_path / "r.toml").write_text(
        "[retraining]\nepochs = 1\nmin_steps = 24\nbatch_words = 300\nlearning_rate = 8e-3\nnew_label_factor = 8\n"
    )
    return Team(tmp_path / "home", WIDER, model=garden_model, recipe=tmp_path / "r.toml")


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
    assert (version["held_out"], version["trained_on"], version["scores"]["f1"]) == (0, 30, None)


def test_right_corrections_leave_the_starting_model_as_it_is_unless_the_lead_overrules(team, cli, garden_model):
    cli("set", f"model={garden_model}")
    team.correct(NOTES)
    [version] = team.retrain()
    assert not version["promoted"] and "not clearly better than the starting model" in version["reason"]
    assert "in 12 documents" in version["reason"] and version["held_out"] <= 2  # the folds bring the others
    shown = cli("status").out
    assert "Serving: The starting model" in shown and "1.000" not in shown
    assert "too few to tell" in shown
    assert "rollback 1" in shown and "Training: Nothing." in shown and "After 10 more correction(s)" in shown
    cli("rollback", 1)
    shown = cli("status").out
    assert "Serving: Version 1" in shown and "rollback 1" not in shown


def test_scrambled_gold_is_refused_set_aside_and_can_be_vouched_for(team, cli):
    before = team.ask([NOTES[0].text])
    team.correct(NOTES[:4], by=1)
    spoilt = team.correct(scrambled(garden(16, seed=8)), by=2, ground_truth=True)
    refused, clean = team.retrain()
    assert not refused["promoted"] and "16 tasks by annotator 2" in refused["reason"]
    assert "scrambled" not in clean["reason"] and clean["trained_on"] + clean["held_out"] == 4
    assert team.status()["scrambled_tasks"] == spoilt and team.ask([NOTES[0].text]) == before
    assert "look scrambled" in cli("status").out and "16 annotation(s)" in cli("trust").out
    assert len(prepared(team)[0]) == 20 and not team.status()["scrambled_tasks"]


def test_a_run_that_began_before_a_rollback_does_not_undo_it(team, cli):
    team.configure(WIDER)
    team.correct(dated(NOTES[:1]))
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
    team.configure(WIDER)
    team.correct(dated(NOTES[:2]))
    assert [len(team.retrain()) for _ in range(3)] == [1, 0, 0]
    assert "Version 1 had learnt these corrections already" in team.status()["runs"][0]["outcome"]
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


def test_a_damaged_serving_version_gives_way_to_the_last_good_one_and_the_lead_is_told(team, cli):
    team.configure(WIDER)
    for notes in (NOTES[:1], NOTES[4:5]):
        team.correct(dated(notes))
        assert team.retrain()[0]["promoted"]
    with team.database.read() as db:
        folder = team.service.settings.models / versions.serving_version(db, team.project).folder
    weights = folder / next(name for name in read_manifest(folder).checksums if name.startswith("sources/start/member"))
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


def test_a_new_label_comes_from_the_version_and_the_old_ones_stay_exactly_as_they_were(learner, garden_model):
    learner.correct(dated(garden(8, seed=7)))
    [version] = learner.retrain()
    assert version["promoted"] and "adds DAY" in version["reason"] and version["own_labels"] == ["DAY"]
    assert "DAY from its own model; the other labels from the starting model" in learner.status()["loop"]["serving"]
    with learner.database.read() as db:
        folder = learner.service.settings.models / versions.serving_version(db, learner.project).folder
    texts = [note.text for note in NOTES]
    for found in (learner.ask(texts), load(folder).annotate_all(texts)):
        old = [d.with_mentions({m: None for m in d.mentions if m.label == "DAY"}) for d in found]
        assert list(map(content, old)) == list(map(content, load(garden_model).annotate_all(texts)))
        assert by_label((g.mentions, p.mentions) for g, p in zip(dated(NOTES), found, strict=True))["DAY"].f1 > 0.8
    assert (
        read_manifest(folder).decoding.calibration.mention == read_manifest(garden_model).decoding.calibration.mention
    )
    learner.correct(NOTES[:1])
    assert prepared(learner)[1].starts_from_first


def test_a_version_holds_all_that_it_needs_to_serve_to_go_on_learning_and_to_start_another_project(
    team, garden_model, cli, tmp_path
):
    def folder_of(own):
        with own.database.read() as db:
            return own.service.settings.models / versions.serving_version(db, own.project).folder

    cli("set", f"model={shutil.copytree(garden_model, tmp_path / 'mine')}")
    team.configure(WIDER)
    team.correct(dated(NOTES[:1]))
    team.retrain()
    shutil.rmtree(tmp_path / "mine")
    team.correct(dated(NOTES[1:2]))
    [version] = team.retrain()
    assert version["promoted"] and version["sources"]["PLANT"] == "start"
    config = write_config(["PLANT", "TOOL", "DAY", "WE"], ["CUTS"], codes=True)
    other = Team(tmp_path / "other", config, model=folder_of(team), recipe=tmp_path / "short.toml")
    other.correct([marked("[We|WE] rested.")])
    assert other.retrain()[0]["own_labels"] == ["WE"]
    loaded, note = load_predictor(folder_of(other), "cpu"), NOTES[4]
    assert (folder_of(other) / "sources/start/sources/start").is_dir() and note.relations
    assert loaded.relate([note])[0].relations == note.relations
    unnamed = note.annotated(note.mentions, [replace(arc, label="") for arc in note.relations])
    assert loaded.name_arcs([unnamed])[0].relations == note.relations


def test_a_habit_of_the_team_is_learnt_and_the_starters_arcs_follow_it(learner):
    def with_articles(note):
        tools = [m for m in note.mentions if m.label == "TOOL"]
        starts = {m: note.text.rindex(" ", 0, m.start - 1) + 1 for m in tools}
        return note.with_mentions({m: replace(m, fragments=((starts[m], m.end),)) for m in tools})

    learner.correct(list(map(with_articles, garden(14, seed=7))))
    [version] = learner.retrain()
    assert version["promoted"] and "TOOL" in version["own_labels"] and version["sources"]["CUTS"] == "start"
    with learner.database.read() as db:
        folder = learner.service.settings.models / versions.serving_version(db, learner.project).folder
    note = with_articles(NOTES[1])
    assert note.relations and content(load(folder).annotate(note.text)) == content(note)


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
