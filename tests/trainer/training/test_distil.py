import pytest

from arcloop.models.lineage import read_lineage
from arcloop.models.manifest import read_manifest
from arcloop.neural.folder import load_model
from arcloop.neural.model import Model
from arcloop.scoring.metrics import attribute_counts, code_counts, mention_counts, relation_counts
from arcloop_trainer.training import distil
from arcloop_trainer.training.members import train
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from arcloop_trainer.training.teaching import Teacher, texts_to_label
from qualified import sightings, without_attributes
from recipe_check import f1
from samples import files_of, garden, marked, write_brat


@pytest.fixture(scope="module")
def teacher(tiny_recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher") / "model"
    train(make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1), sightings(40)), folder)
    return folder


@pytest.fixture
def arguments(teacher, tiny_recipe, tmp_path):
    """Two documents of gold, without attributes, are too few to learn from. The student begins with nothing."""
    recipe = tmp_path / "student.toml"
    recipe.write_text(tiny_recipe.read_text() + "[distilling]\nfrom_teacher = false\n")
    gold = write_brat(list(map(without_attributes, sightings(2, seed=1))), tmp_path / "gold")
    texts = write_brat([document.annotated(()) for document in sightings(50, seed=2)], tmp_path / "texts")
    return "distil", teacher, gold, "--unlabelled", texts, "--recipe", recipe


def test_a_student_learns_mentions_arcs_attributes_and_codes_from_its_teacher(cli, arguments, teacher, tmp_path):
    ran = cli(
        *arguments, "--also", teacher, "--valid", write_brat(garden(2), tmp_path / "valid"), "--out", tmp_path / "m"
    )
    student, unseen = load_model(tmp_path / "m"), sightings(20, seed=5)
    assert len(student.members) == 1 and "teacher's strict F1" in ran.err and not (tmp_path / "m.distilling").exists()
    assert (
        min(f1(count, student, unseen) for count in (mention_counts, relation_counts, attribute_counts, code_counts))
        > 0.9
    )
    assert read_manifest(tmp_path / "m").about["documents"] == 40
    assert set(read_lineage(tmp_path / "m").sketches) >= set(read_lineage(teacher).sketches) != set()


def test_a_student_can_learn_from_its_teachers_probabilities(cli, arguments, teacher, tmp_path):
    recipe = arguments[-1]
    recipe.write_text(recipe.read_text() + "temperature = 2\nswap_share = 0.2\n")
    cli(*arguments, "--out", tmp_path / "m")
    student, unseen = load_model(tmp_path / "m"), sightings(20, seed=5)
    assert min(f1(count, student, unseen) for count in (mention_counts, relation_counts, attribute_counts)) > 0.9
    more = write_brat([marked("A [saw|TOOL] and a [bird|ANIMAL].", name="bird")], tmp_path / "more")
    assert "It lacks ANIMAL. Take `temperature` out" in cli(*arguments, more, "--out", tmp_path / "other", code=1).err
    assert not (tmp_path / "other.distilling").exists()  # it was refused before any labelling


def test_a_stopped_run_resumes_without_asking_the_teacher_again(cli, arguments, tmp_path, monkeypatch):
    command, fit = (*arguments, "--epochs", 3), distil.fit
    cli(*command, "--out", tmp_path / "whole")

    def stop(step):
        if step.epoch == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(distil, "fit", lambda *args, report, **kwargs: fit(*args, report=stop, **kwargs))
        assert "The same command goes on" in cli(*command, "--out", tmp_path / "resumed", code=130).err
    monkeypatch.setattr(Teacher, "model", Model)  # it would fail if asked
    assert "Resuming" in cli(*command, "--out", tmp_path / "resumed").err
    assert files_of(tmp_path / "resumed") == files_of(tmp_path / "whole")


def test_a_damaged_checkpoint_is_named(cli, arguments, tmp_path, monkeypatch):
    command = (*arguments, "--epochs", 1, "--out", tmp_path / "m")
    with monkeypatch.context() as patch:
        patch.setattr(distil, "save_model", lambda *args, **kwargs: open(tmp_path))  # noqa: SIM115
        cli(*command, code=1)
    for pattern in ("student-*", "labels-*"):
        path = next((tmp_path / "m.distilling").glob(pattern))
        path.write_bytes(path.read_bytes()[:100])
    error = cli(*command, code=1).err
    assert "student-" in error and "is damaged. Delete it" in error


def test_what_cannot_work_is_refused_before_any_work(cli, arguments, teacher, garden_model, tmp_path):
    out = ("--out", tmp_path / "m")
    assert "nothing to label" in cli(*arguments[:3], "--unlabelled", arguments[2], *out, code=1).err
    assert "not a light encoder" in cli(*arguments, "--encoder", "google-bert/bert-base-cased", *out, code=1).err
    assert "cannot teach together" in cli(*arguments, "--also", garden_model, *out, code=1).err
    assert not list(tmp_path.glob("m*"))


def test_the_teacher_labels_each_text_once_and_none_that_is_gold_or_held_out():
    gold, held_out, other = garden(2), sightings(1), "Nothing grew in the cold frame."
    unlabelled = [other, other.upper(), " ", gold[0].text, held_out[0].text + " Yes."]
    assert [text.lower() for text in texts_to_label(unlabelled, gold, held_out, 0)] == [other.lower()]
    copies = texts_to_label([], garden(9), [], 3)
    assert len(copies) > 5 and not set(copies) & {document.text for document in garden(9)}
