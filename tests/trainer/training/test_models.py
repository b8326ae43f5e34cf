import json
import random
import shutil
from collections import Counter
from dataclasses import replace

import pytest
import torch

from arcloop.document import Document, Mention, Span
from arcloop.errors import FormatError, ModelError
from arcloop.models.config import MemberSpec, NetworkConfig, Schema, Thresholds
from arcloop.models.manifest import Decoding
from arcloop.neural.encoders.vectors import StaticVectors, read_vectors
from arcloop.neural.folder import build_member, load_model, save_model
from arcloop.neural.joint.member import JointMember
from arcloop.scoring.metrics import code_counts, mention_counts, relation_counts
from arcloop.settings import ProjectSettings
from arcloop_projects.suggesting.choice import Served
from arcloop_trainer.retraining.recipes import choose_recipe, choose_start
from arcloop_trainer.training.members import train, train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Recipe, read_recipe
from recipe_check import CONTINUOUS, check_recipe, f1, hurried
from samples import files_of, garden, marked, write_brat


@pytest.mark.parametrize("name", ["light", "ensemble", "dutt2021", "rivera2020"])
def test_each_recipe_learns_saves_and_predicts_alike_alone_and_in_a_batch(name, request, tmp_path):
    encoder = "light" if name == "light" else request.getfixturevalue("tiny_encoder")
    check_recipe(hurried(name, encoder, *["light"] * (name == "ensemble")), tmp_path, "cpu")
    recipe = choose_recipe(Served("v", tmp_path / "model", ProjectSettings()), None)
    assert choose_start(recipe, None, tmp_path / "model", 1) == tmp_path / "model"


def test_discontinuous_mentions_arcs_and_codes_carry_over_to_new_texts(garden_model):
    model, unseen = load_model(garden_model), garden(12, seed=5)
    assert min(f1(count, model, unseen) for count in (mention_counts, relation_counts, code_counts)) > 0.9
    assert any(len(mention.fragments) == 2 for mention in model.annotate(unseen[:1])[0].mentions)
    assert [d.relations for d in model.relate(unseen)] == [d.relations for d in unseen]


def test_nested_mentions_are_learnt(tiny_recipe, tmp_path):
    documents = []
    for document in CONTINUOUS:
        tool = document.relations[0].source
        inner = Mention(label="PLANT", fragments=(Span(tool.start + 4, tool.end),))
        documents.append(document.annotated([*document.mentions, inner]))
    model = train_members(make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1), documents), tmp_path)
    assert f1(mention_counts, model, documents) > 0.97


def test_a_new_label_is_learnt_although_older_documents_lack_it(garden_model, tiny_recipe, tmp_path):
    def dated(document):
        return document.annotated(
            [*document.mentions, Mention(label="DAY", fragments=(Span(3, 9),))], document.relations
        )

    older = [replace(document, unchecked=frozenset({"DAY"})) for document in garden(16, seed=1)]
    plan = make_plan(read_recipe(str(tiny_recipe)), older + list(map(dated, garden(4, seed=2))), start=garden_model)
    assert f1(mention_counts, train_members(plan, tmp_path), list(map(dated, garden(9, seed=3)))) > 0.95


def test_a_stopped_training_resumes_to_the_same_weights(tiny_recipe, tmp_path):
    recipe = read_recipe(str(tiny_recipe)).adjusted(n_members=1, epochs=4)
    plan, epochs = (
        make_plan(
            recipe.model_copy(update={"training": recipe.training.model_copy(update={"averaging": 0.3})}),
            garden(12),
            garden(3, 1),
        ),
        [],
    )

    def interrupt(_, step):
        if step.epoch == 3:
            raise KeyboardInterrupt

    train(plan, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(plan, tmp_path / "resumed", report=interrupt)
    assert not (tmp_path / "resumed").exists()
    train(plan, tmp_path / "resumed", report=lambda _, step: epochs.append(step.epoch))
    assert min(epochs) == 3 and files_of(tmp_path / "resumed") == files_of(tmp_path / "whole")


def test_training_stops_early_once_the_score_is_level(tiny_recipe, tmp_path):
    epochs = []
    plan = make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1, epochs=60), garden(20), garden(4, 1))
    train_members(plan, tmp_path, report=lambda _, step: epochs.append(step.epoch))
    assert 8 < max(epochs) < 60


def test_batches_shrink_after_running_out_of_memory(garden_model, tiny_recipe, monkeypatch, tmp_path):
    model, documents = load_model(garden_model), garden(9)
    expected, sizes = model.annotate(documents), []

    def at_most_two(work):
        def limited(*arguments):
            batch = next(argument for argument in arguments if isinstance(argument, list))
            if len(batch) > 2:
                raise torch.OutOfMemoryError
            sizes.append(len(batch))
            return work(*arguments)

        return limited

    monkeypatch.setattr(model, "_predict", at_most_two(model._predict))
    assert model.annotate(documents) == expected
    monkeypatch.setattr(JointMember, "loss", at_most_two(JointMember.loss))
    sizes.clear()
    train_members(make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1, epochs=1), documents), tmp_path)
    assert sum(sizes) == len(documents)


def test_thresholds_filter_by_the_score_that_is_shown(garden_model):
    model, odd = (
        load_model(garden_model),
        [Document(text="The saw and a fern or the old hazel knife, we think, got the ivy.")],
    )
    [all_found] = model.annotate(odd, Thresholds(mention=0.05))
    middle = sorted(mention.score for mention in all_found.mentions)[len(all_found.mentions) // 2] - 1e-6
    [sure] = model.annotate(odd, Thresholds(mention=middle))
    assert 0 < len(sure.mentions) < len(all_found.mentions) and all(
        mention.score >= middle for mention in sure.mentions
    )


def test_an_arc_is_dropped_when_it_and_its_ends_together_are_unlikely(garden_model):
    model, odd = load_model(garden_model), [Document(text="The saw and a fern or the old hazel knife got the ivy.")]
    model.decoding = Decoding(mention=0.05, relation=0.02)
    arcs = model.annotate(odd)[0].relations
    least = max(arc.score for arc in arcs) - 1e-3
    model.decoding = Decoding(mention=0.05, relation=0.02, whole_relation=least)
    kept = model.annotate(odd)[0].relations
    assert 0 < len(kept) < len(arcs) and kept == tuple(arc for arc in arcs if arc.score >= least)


def test_a_continued_model_keeps_its_thresholds_unless_the_recipe_has_its_own(tiny_recipe, tmp_path):
    plain = read_recipe(str(tiny_recipe)).adjusted(n_members=1, epochs=1)
    strict, stricter = (plain.model_copy(update={"decoding": Decoding(mention=least)}) for least in (0.6, 0.7))
    train(make_plan(strict, garden(3)), tmp_path / "first")
    for recipe, least in ((plain, 0.6), (stricter, 0.7)):
        plan = make_plan(recipe, garden(3), start=tmp_path / "first")
        assert train_members(plan, tmp_path / str(least)).decoding.mention == least


def test_near_misses_are_drawn_more_often_than_other_empty_passages():
    filler = " and so on" * 15 + "."
    documents = [marked(f"A [rose|PLANT] grew{filler} Prices rose{filler} Nothing happened{filler}")] * 20
    network = NetworkConfig(n_rows=64, hidden_width=4, empty_share=0.1, near_miss_share=4)
    draw = build_member(MemberSpec(network=network), Schema().extended(documents)).prepare(documents)
    openings = Counter(example.forms[0] for example in draw(random.Random(0)))
    assert openings["A"] == openings["Prices"] == 20 and openings["Nothing"] < 8


def test_a_damaged_or_newer_model_is_refused_by_name(garden_model, tmp_path):
    folder = shutil.copytree(garden_model, tmp_path / "copy")
    weights = folder / "member-1/weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(ModelError, match=r"member-1/weights\.safetensors is missing or damaged"):
        load_model(folder)
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="format version 99"):
        load_model(folder)


def test_the_command_line_trains_predicts_and_scores(cli, tiny_recipe, tmp_path):
    corpus, valid = write_brat(garden(24), tmp_path / "train"), write_brat(garden(6, 1), tmp_path / "valid")
    command = (
        "train",
        corpus,
        "--valid",
        valid,
        "--recipe",
        tiny_recipe,
        "--members",
        1,
        "--compact",
        "--out",
        tmp_path / "m",
    )
    cli(*command)
    assert "already trained" in cli(*command).out
    cli("predict", valid, "--model", tmp_path / "m", "--out", tmp_path / "found")
    for arguments in ([tmp_path / "found"], ["--model", tmp_path / "m", "--gold-mentions", "--include-seen"]):
        assert (
            json.loads(cli("evaluate", valid, *arguments, "--json").out)["relations"]["strict"]["overall"]["f1"] > 0.8
        )
    assert "--encoder" in cli("train", corpus, "--encoder", tmp_path, "--out", tmp_path / "none", code=1).err
    assert "--device" in cli("train", corpus, "--device", "abacus", "--out", tmp_path / "none", code=1).err


def test_encoders_follow_the_flag_and_the_language():
    labels = Schema().extended(garden(2))
    recipe = Recipe.model_validate({"name": "own", "encoders": ["a", "b", "c", "d"], "spanish_encoders": ["es"]})
    assert recipe.member_specs(labels)[0].encoder == "a"
    for text, is_spanish in (("Biopsia de la [lesión|M] con el trocar", True), ("Biopsie de la [lésion|M]", False)):
        assert (recipe.member_specs(Schema().extended([marked(text)]))[0].encoder == "es") == is_spanish
    assert recipe.adjusted(encoders=["x"]).encoders == ("x",) * 4 and recipe.adjusted(
        encoders=["x", "light"]
    ).encoders == ("x", "light")
    specs = read_recipe("dutt2021").adjusted(encoders=["x"]).member_specs(labels)
    assert [(spec.kind, spec.encoder) for spec in specs] == [("bio", "x")] * 5 + [("pair", "x")] * 5


def test_static_vectors_take_senses_and_give_unknown_words_a_fixed_random_one(tmp_path):
    (tmp_path / "v.vec").write_text("3 2\r\nrose|NOUN 1 2 \r\nrose|VERB 5 5\r\nsaw 3 4\r\n")
    found = StaticVectors(*read_vectors(tmp_path / "v.vec"))(["Rose", "saw", "new", "new", "other"]).tolist()
    assert found[:2] == [[1, 2], [3, 4]] and found[2] == found[3] != found[4]
    model = train_members(
        make_plan(hurried("rivera2020", "light", vectors=str(tmp_path / "v.vec")), CONTINUOUS), tmp_path
    )
    save_model(model, tmp_path / "model")
    (tmp_path / "v.vec").write_text("a 1 2\nb 1\n")  # the saved model must not need the file
    assert f1(mention_counts, load_model(tmp_path / "model"), CONTINUOUS) > 0.9
    with pytest.raises(FormatError, match=r"v\.vec:2: expected a word and 2 numbers"):
        read_vectors(tmp_path / "v.vec")


@pytest.mark.parametrize("start", ["scratch", "continued", "light"])
def test_a_pretrained_folder_is_a_valid_encoder(cli, request, tmp_path, start):
    source = write_brat(garden(8), tmp_path / "texts")
    (source / "more.jsonl").write_text(json.dumps({"text": "The hedge was trimmed."}))
    options = (
        ["--layers", 1, "--width", 64]
        if start == "scratch"
        else ["--encoder", "light" if start == "light" else request.getfixturevalue("tiny_encoder")]
    )
    cli("pretrain", source, "--epochs", 2, "--out", tmp_path / "encoder", *options)
    train(make_plan(hurried("ensemble", str(tmp_path / "encoder")), CONTINUOUS), tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder")
    assert f1(mention_counts, load_model(tmp_path / "model"), CONTINUOUS) > 0.9


def test_dublin_core_gives_titles_and_descriptions_in_the_chosen_language(tmp_path, capsys):
    from arcloop_cli.corpora import plain_texts

    (tmp_path / "a.xml").write_text(
        '<r xmlns:dc="http://purl.org/dc/elements/1.1/">'
        '<dc:title xml:lang="es">Título</dc:title><dc:creator>No</dc:creator>'
        '<dc:title xml:lang="en">Title</dc:title><dc:description>Resumen</dc:description></r>'
    )
    (tmp_path / "b.xml").write_text("<r>")
    assert plain_texts([tmp_path], language="es") == ["Título", "Resumen"] and "b.xml" in capsys.readouterr().err
