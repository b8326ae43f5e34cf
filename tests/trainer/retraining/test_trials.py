"""Trials on a pretrained encoder, with the real jobs in this process and a tiny encoder."""

import shutil

import pytest
import torch

from arcloop.models.encoders import pins_of
from arcloop.models.manifest import Decoding, read_manifest
from arcloop.neural.folder import assemble, build_member, load_model
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import jobs, projects, runs, versions
from arcloop_projects.store.records import JobKind, Track
from arcloop_trainer.dispatch import scheduler
from arcloop_trainer.jobs import finish, teach
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.steps import work_of
from arcloop_trainer.retraining import trials
from arcloop_trainer.training import recipe
from arcloop_trainer.training.plan import Plan
from samples import garden, marked
from team import Team

NOTES, OPEN = garden(24, seed=3), [note.text for note in garden(12, seed=4)]
WIDER = write_config(["PLANT", "TOOL", "DAY"], ["CUTS"], codes=True)


def dated(notes):
    return [n.annotated([*n.mentions, *marked(f"On [{n.text.split()[1]}|DAY]").mentions], n.relations) for n in notes]


@pytest.fixture
def new_team(tmp_path, garden_model, monkeypatch):
    """With a live worker. Its main runs are too short to learn anything, and it is never short of memory."""
    built_in = shutil.copytree(recipe.BUILT_IN, tmp_path / "recipes")
    (built_in / "light.toml").write_text("[retraining]\nepochs = 1\nlearning_rate = 1e-6\n")
    adapter = (built_in / "adapter.toml").read_text()
    adapter = adapter.replace("epochs = 5\nmin_steps = 300", "epochs = 1\nmin_steps = 40\nnew_label_factor = 8")
    (built_in / "adapter.toml").write_text(adapter.replace("min_steps = 380", "min_steps = 60"))
    monkeypatch.setattr(recipe, "BUILT_IN", built_in)
    monkeypatch.setattr(teach, "free_memory", lambda: 8e9)
    monkeypatch.setattr(jobs, "WORKER_SILENCE", 10**6)

    def make(*, cuda=False, **settings):
        team = Team(tmp_path / "home", WIDER, model=garden_model, **settings)
        team.add(OPEN)
        with team.database.write() as db:
            jobs.report_worker(db, "worker", ["local"], cuda=cuda)
        return team

    return make


def main_run(team, notes):
    """Correct the notes and do the main run alone. Returns the reason of the trial that it asked for, if any."""
    team.correct(notes)
    number = team.request_run()
    while True:
        with team.database.write() as db:
            waiting = [job for job in scheduler.schedule(db, team.service.settings, {}) if job.run == number]
            if runs.by_id(db, number).ended:
                return next((run.reason for run in runs.active_runs(db) if run.track == Track.TRIAL), None)
        team.do(waiting[0])


def failed_trial(team):
    team.work(until=JobKind.TEACH)
    with team.database.write() as db:
        job = jobs.claim(db, jobs.find_jobs(db, kind=JobKind.TEACH)[0].id, lease=10**6)
    assert not JobContext(team.service.settings, team.database, job).perform(work_of(job.kind))
    team.work()
    return team.status()


def test_an_adapter_teaches_a_new_label_to_a_light_student_which_needs_no_encoder(new_team, tiny_encoder):
    team = new_team(encoder=tiny_encoder)
    assert main_run(team, dated(NOTES[:12])) == "a trial of the adapter"
    team.work(until=JobKind.MEMBER)
    models = team.service.settings.models
    plan = Plan.from_json(next(models.glob("*/work-*/plan.json")).read_text(), models)
    assert {document.text for document in plan.taught} == set(OPEN)
    assert sum(m.label == "DAY" for document in plan.taught for m in document.mentions) >= len(OPEN) * 0.8
    team.work()
    version = team.status()["versions"][-1]
    assert (version["recipe"], version["promoted"], version["sources"]["PLANT"]) == ("adapter", True, "start")
    assert all("DAY" in {m.label for m in found.mentions} for found in team.ask([note.text for note in NOTES[12:16]]))
    with team.database.read() as db:
        folder = models / versions.serving_version(db, team.project).folder
    assert not pins_of(folder) and [spec.encoder for spec in read_manifest(folder).members] == ["light"]
    assert not main_run(team, dated(NOTES[12:14]))  # the gold has not grown by half
    assert main_run(team, dated(NOTES[14:18]))


def test_a_light_member_votes_beside_the_adapter_only_if_it_knows_the_same_labels(garden_model):
    light = load_model(garden_model, int8=False)
    torch.manual_seed(0)
    silent = assemble([build_member(light.members[0].spec, light.schema)], Decoding(mention=0.25))
    assert not silent.annotate(NOTES[:1])[0].mentions
    [found] = teach._with_second_opinion(silent, garden_model).annotate(NOTES[:1])
    assert set(found.mentions) == set(NOTES[0].mentions) and max(m.score for m in found.mentions) < 0.5
    wider = assemble([build_member(light.members[0].spec, light.schema.extended(dated(NOTES)))])
    assert teach._with_second_opinion(wider, garden_model) is wider


@pytest.mark.parametrize(
    ("notes", "settings"),
    [(dated(NOTES[:9]), {}), (NOTES[:12], {}), *((dated(NOTES[:12]), {key: "light"}) for key in ("recipe", "encoder"))],
    ids=["too few", "the starter is good", "recipe=light", "encoder=light"],
)
def test_no_trial_is_made_where_it_is_of_no_use_or_not_wanted(new_team, notes, settings):
    assert not main_run(new_team(**settings), notes)


def test_texts_on_which_the_starter_is_poor_get_a_trial(new_team):
    unlike = [note.with_mentions({m: None for m in note.mentions if m.label == "PLANT"}) for note in NOTES[:12]]
    assert main_run(new_team(), unlike) == "a trial of the adapter"


def test_without_the_encoder_or_the_memory_all_goes_on_and_the_status_says_why(new_team, tmp_path, monkeypatch, cli):
    (tmp_path / "empty").mkdir()
    team = new_team(encoder=tmp_path / "empty")
    assert main_run(team, dated(NOTES[:12]))
    found = failed_trial(team)
    assert "is not an encoder" in found["loop"]["missing"] and "fewer corrections" in found["loop"]["missing"]
    assert not found["errors"] and "Run 1 " in found["loop"]["last_run"]
    monkeypatch.setattr(teach, "free_memory", lambda: 1e9)
    assert main_run(team, dated(NOTES[12:13]))
    failed_trial(team)
    assert "the worker has 1.0" in " ".join(cli("status").out.split())


def test_with_cuda_and_enough_gold_the_ensemble_is_tried_and_its_members_go_to_the_gpu(new_team, monkeypatch):
    monkeypatch.setattr(trials, "MIN_ENSEMBLE_DOCUMENTS", 10)
    team = new_team(cuda=True)
    assert main_run(team, NOTES[:12]) == "a trial of the ensemble"
    team.work(until=JobKind.MEMBER)
    with team.database.read() as db:
        assert [job.gpu for job in jobs.find_jobs(db, kind=JobKind.MEMBER)] == [True, True]


def test_a_trial_is_compared_again_if_another_version_came_meanwhile(new_team, garden_model, monkeypatch):
    team = new_team(encoder="light", models_dir=garden_model.parent)
    team.correct(NOTES[:12])
    monkeypatch.setattr("arcloop_trainer.jobs.prepare.trial_kind", lambda *_: "ensemble")
    monkeypatch.setattr("arcloop_trainer.jobs.prepare.trial_recipe", lambda *_: recipe.read_recipe("light"))
    examine, compared = finish._examine, []

    def examine_slowly(context, plan, material, serving, number, out):
        compared.append(number)
        with team.database.write() as db:
            if not projects.by_key(db, team.project.key).serving:
                versions.add_version(db, team.project.key, garden_model.name, {}, promoted=True)
        return examine(context, plan, material, serving, number, out)

    monkeypatch.setattr(finish, "_examine", examine_slowly)
    with team.database.write() as db:
        runs.request_run(db, team.project.key, "a trial", track=Track.TRIAL)
    team.work()
    assert compared == [0, 1] and "during the comparison" not in team.status()["versions"][-1]["reason"]
