"""Going on from a trained model, with `train --from`."""

import random
import re
import shutil
from dataclasses import replace

import pytest
import torch

from arcloop.api import load
from arcloop.document import Mention, Span
from arcloop.errors import ModelError
from arcloop.neural.folder import WEIGHTS, assemble, build_member, load_model, member_folder
from arcloop.neural.joint.training_batch import TrainingBatch
from arcloop.neural.weights import read_tensors
from arcloop_trainer.training import plan
from arcloop_trainer.training.members import train_member
from arcloop_trainer.training.plan import MAX_MENTION_LABELS, make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import content, garden, marked, write_brat


def test_few_corrections_move_a_well_trained_model_gently(garden_model):
    shares = [
        make_plan(read_recipe("light"), garden(n), start=garden_model).schedule(0).body_share for n in (2, 15, 60)
    ]
    assert shares == [plan.MIN_BODY_SHARE, 0.5, 1]  # it learnt from 30 documents


def test_a_recipe_can_put_thresholds_back_to_their_defaults(garden_model, tmp_path):
    tuned = shutil.copytree(garden_model, tmp_path / "tuned")
    (tuned / "model.json").write_text((tuned / "model.json").read_text().replace('"mention": 0.48', '"mention": 0.7'))
    (tmp_path / "reset.toml").write_text("[decoding]\nmention = 0.48\n")
    recipes = [read_recipe(name).adjusted(seed=1) for name in ("light", str(tmp_path / "reset.toml"))]
    assert [make_plan(recipe, garden(2), start=tuned).decoding.mention for recipe in recipes] == [0.7, 0.48]


def test_a_term_list_teaches_its_terms_and_codes_and_costs_nothing_else(cli, tmp_path):
    terms = {"tumor de Brenner": "9000/0", "trombocitemia esencial": "9962/3"}
    listed = [marked(f"[{term}|MORFOLOGIA_NEOPLASIA|a|{code}]", name=code[:4]) for term, code in terms.items()]
    ran = cli("train", write_brat(listed, tmp_path / "terms"), "--from", "oncology-es", "--out", tmp_path / "model")
    assert "only their codes and their own words" in ran.err
    taught, before = load(tmp_path / "model"), load("oncology-es")
    assert [content(taught.annotate(term)) for term in terms] == list(map(content, listed))
    text = "Varón de 60 años con tos y fiebre. La biopsia muestra un adenocarcinoma con metástasis hepáticas."
    assert content(taught.annotate(text)) == content(before.annotate(text))


def test_forgetting_is_warned_of_and_unlabelled_texts_prevent_it(cli, garden_model, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_WELL_TRAINED", 10)
    monkeypatch.setattr(plan, "_FEW_WORDS", 0)
    (tmp_path / "r.toml").write_text("[retraining]\nepochs = 12\nlearning_rate = 5e-3\nbatch_words = 2000\n")
    others = [
        marked(f"Day {n}: the saw and the knife were sold, but not the [oak|PLANT].", name=f"d{n}") for n in range(3)
    ]
    given = ("train", write_brat(others, tmp_path / "new"), "--from", garden_model, "--recipe", tmp_path / "r.toml")
    assert "may forget" in cli(*given, "--epochs", 1, "--out", tmp_path / "plain").err
    unlabelled = write_brat(garden(12, seed=5), tmp_path / "texts")
    assert "may forget" not in cli(*given, "--unlabelled", unlabelled, "--out", tmp_path / "rehearsed").err
    note = garden(2, seed=9)[1]
    assert load(tmp_path / "rehearsed").annotate(note.text).relations == note.relations
    assert "--from" in cli("train", unlabelled, "--unlabelled", unlabelled, "--out", tmp_path / "x", code=1).err


def test_a_corpus_that_marks_only_a_new_label_does_not_unteach_the_old_ones(cli, garden_model, tmp_path):
    days = [d.annotated([Mention(label="DAY", fragments=(Span(3, d.text.index(" ", 3)),))]) for d in garden(30, seed=3)]
    given = ("train", write_brat(days, tmp_path / "days"), "--from", garden_model)
    assert "never uses CUTS, PLANT, TOOL" in cli(*given, "--out", tmp_path / "model").err
    note = garden(1, seed=9)[0]
    found = load(tmp_path / "model").annotate(note.text)
    assert found.mentions[0].label == "DAY" and (found.mentions[1:], found.relations) == (note.mentions, note.relations)


def test_more_mention_labels_than_a_model_can_learn_are_refused_with_the_way_out():
    notes = [marked(f"[term|L{number}]") for number in range(MAX_MENTION_LABELS + 1)]
    assert len(make_plan(read_recipe("quick"), notes[1:]).labels.mention_labels) == MAX_MENTION_LABELS
    with pytest.raises(ModelError, match=r"uses 201 mention labels.*as codes"):
        make_plan(read_recipe("quick"), notes)


def test_a_new_label_stays_out_of_the_arcs_until_one_is_drawn_to_it(garden_model, tmp_path):
    def with_steps(note):
        steps = [Mention(label="STEP", fragments=(Span(*found.span()),)) for found in re.finditer("trimmed", note.text)]
        return note.annotated([*note.mentions, *steps], note.relations)

    notes = list(map(with_steps, garden(6)))
    planned = make_plan(read_recipe("quick"), notes, start=garden_model)
    assert planned.labels.unpaired_labels == ("STEP",)
    assert make_plan(read_recipe("quick"), notes).labels.unpaired_labels == ()
    old = load_model(garden_model, "cpu", int8=False)
    grown = build_member(old.members[0].spec, planned.labels, member_folder(garden_model, 0)).eval()
    before, after = assemble(old.members[:1]).relate(garden(6)), assemble([grown]).relate(notes)
    assert any(d.relations for d in before) and [d.relations for d in before] == [d.relations for d in after]
    scores = ([arc.score for d in documents for arc in d.relations] for documents in (before, after))
    assert next(scores) == pytest.approx(next(scores))
    plain, crowded = (TrainingBatch.of(grown.prepare(d)(random.Random(0)), planned.labels) for d in (garden(6), notes))
    assert torch.equal(plain.pairing.labels, crowded.pairing.labels)

    [added] = (mention for mention in notes[0].mentions if mention.label == "STEP")
    drawn = notes[0].annotated(notes[0].mentions, [replace(notes[0].relations[0], target=added)])
    assert planned.labels.extended([drawn]).unpaired_labels == ()


def test_only_a_new_labels_weights_learn_at_the_higher_rate(garden_model, tmp_path):
    gold = [marked("The [saw|TOOL] cut the [oak|PLANT] at [noon|TIME].")]
    before, moved = read_tensors(member_folder(garden_model, 0) / WEIGHTS), {}
    for factor in (1, 5):
        (tmp_path / "r.toml").write_text(f"[retraining]\nepochs = 1\nmin_steps = 1\nnew_label_factor = {factor}\n")
        work = tmp_path / str(factor)
        work.mkdir()
        train_member(make_plan(read_recipe(str(tmp_path / "r.toml")), gold, start=garden_model), 0, work, device="cpu")
        moved[factor] = read_tensors(member_folder(member_folder(work, 0), 0) / WEIGHTS)
    grown = [name for name in before if before[name].shape != moved[1][name].shape]
    assert any(not torch.equal(moved[1][name], moved[5][name]) for name in grown)
    for name, old in before.items():
        inherited = tuple(map(slice, old.shape))
        torch.testing.assert_close(moved[1][name][inherited], moved[5][name][inherited])
