"""Going on from a trained model, with `train --from`."""

import shutil

import pytest

from arcloop.api import load
from arcloop.errors import ModelError
from arcloop_trainer.training import plan
from arcloop_trainer.training.plan import MAX_MENTION_LABELS, make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import content, garden, marked, write_brat


def test_few_corrections_move_a_well_trained_model_gently(garden_model):
    shares = [
        make_plan(read_recipe("light"), garden(n), start=garden_model).schedule(0).body_share for n in (2, 15, 60)
    ]
    assert shares == [0.15, 0.5, 1]  # it learnt from 30 documents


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


def test_more_mention_labels_than_a_model_can_learn_are_refused_with_the_way_out():
    notes = [marked(f"[term|L{number}]") for number in range(MAX_MENTION_LABELS + 1)]
    assert len(make_plan(read_recipe("quick"), notes[1:]).labels.mention_labels) == MAX_MENTION_LABELS
    with pytest.raises(ModelError, match=r"uses 201 mention labels.*as codes"):
        make_plan(read_recipe("quick"), notes)
