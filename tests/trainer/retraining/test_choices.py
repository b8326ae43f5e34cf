"""What is held out, taken for scrambled, withheld and trained."""

import random
import shutil
from dataclasses import replace
from itertools import pairwise

import pytest

from arcloop.document import Document, Mention, Relation, Span
from arcloop.models.calibration import WITHHELD, Calibration
from arcloop.models.config import Schema, Thresholds
from arcloop.models.lineage import Lineage
from arcloop.settings import ProjectSettings
from arcloop.text.words import text_digest
from arcloop_labelstudio.files.export_file import read_any
from arcloop_projects.memory.corrections import Correction
from arcloop_projects.suggesting.choice import Served
from arcloop_trainer.retraining.held_out import assign_sides
from arcloop_trainer.retraining.recipes import choose_recipe, choose_start
from arcloop_trainer.retraining.scrambling import scrambled as why_scrambled
from arcloop_trainer.retraining.scrambling import scrambled_batches
from arcloop_trainer.retraining.withholding import floors_for
from arcloop_trainer.training.recipe import read_recipe
from samples import CORPORA, garden, needs_corpora, procedures, scrambled


def prose(seed, length=60):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefgh", k=4)) for _ in range(length))


def test_a_fifth_is_held_out_and_no_document_ever_changes_sides():
    known = {}
    for count in (1, 2, 3, 7, 8, 50, 51, 200):
        new = assign_sides(known, [prose(number) for number in range(count)], Lineage())
        assert not new.keys() & known.keys()
        known |= new
        assert sum(known.values()) == int(count / 5 + 0.5)


def test_near_copies_and_what_the_model_has_seen_are_not_held_out_and_blind_texts_are_first():
    seen, twins, fresh = ([prose(number) for number in range(start, start + 10)] for start in (0, 10, 20))
    texts = [*(f"{text} 12 g" for text in seen), *twins, *(f"{text} again" for text in twins), *fresh]
    sides = assign_sides({}, texts, Lineage.of(seen), blind=fresh[:3])
    held = {text for text in texts if sides[text_digest(text)]}
    assert set(fresh[:3]) <= held <= set(fresh) and len(held) == 8


def corrections(documents, suggested=None):
    pairs = zip(documents, suggested or documents, strict=True)
    return [
        Correction(task=n, revision=1, gold=gold, shown=shown, unaided=shown) for n, (gold, shown) in enumerate(pairs)
    ]


def relabelled(documents, choose):
    return [d.with_mentions({m: replace(m, label=choose(m.label)) for m in d.mentions}) for d in documents]


def test_random_spans_and_labels_are_found_and_real_ones_are_not():
    notes, rng = garden(20), random.Random(0)
    assert why_scrambled(corrections(notes)) is None and why_scrambled(corrections(procedures(12))) is None
    assert "marked words" in why_scrambled(corrections(scrambled(notes)))
    assert "labels follow" in why_scrambled(corrections(relabelled(notes, lambda _: rng.choice(["PLANT", "TOOL"]))))


def test_swapped_labels_are_found_by_a_model_that_knows_them_but_a_new_label_is_welcome():
    notes, known = garden(20), frozenset({"PLANT", "TOOL"})
    swapped = relabelled(notes, {"PLANT": "TOOL", "TOOL": "PLANT"}.get)
    assert "by chance" in why_scrambled(corrections(swapped, notes), known)
    assert why_scrambled(corrections(swapped, notes)) is None
    assert why_scrambled(corrections(relabelled(notes, {"PLANT": "SHRUB", "TOOL": "TOOL"}.get), notes), known) is None


def test_a_few_scrambled_tasks_at_a_time_do_not_hide_among_an_annotators_earlier_work():
    notes = [*garden(40), *scrambled(garden(8, seed=1))]
    done = [Correction(task=n, revision=n, gold=gold) for n, gold in enumerate(notes, 1)]
    [found] = scrambled_batches(done, 44, frozenset())
    assert min(each.task for each in found.batch) > 40 and not scrambled_batches(done[:40], 36, frozenset())


def test_a_sound_task_is_not_set_aside_with_the_scrambled_ones_round_it():
    notes = garden(20)
    done = corrections([*scrambled(notes[:19]), notes[19]], notes)
    [found] = scrambled_batches(done, 0, frozenset({"PLANT", "TOOL", "CUTS"}))
    assert sorted(each.task for each in found.batch) == list(range(19))


@needs_corpora
@pytest.mark.parametrize(
    "name", ["chemu-ref/valid", "cantemist/dev2", "ct-ebm-sp/dev", "brat-samples/wet-lab-protocols"]
)
def test_no_batch_of_a_real_corpus_is_taken_for_scrambled(name):
    documents, rng = read_any(CORPORA / name).labelled(), random.Random(0)
    assert not any(why_scrambled(corrections(rng.sample(documents, size))) for size in (6, 6, 6, 8, 12, 20) * 2)


def test_a_label_is_shown_above_the_score_where_it_is_mostly_right_and_the_users_threshold_wins():
    cases = [("GOOD", 0.7, n % 10 > 0) for n in range(40)] + [("BAD", 0.7, n % 10 == 0) for n in range(40)]
    cases += [("MIXED", 0.95, n % 10 > 0) for n in range(10)] + [("MIXED", 0.3, n % 10 == 0) for n in range(40)]
    mentions = [
        Mention(label=label, fragments=(Span(n, n + 1),), score=score) for n, (label, score, _) in enumerate(cases)
    ]
    predicted = Document(text="x" * len(cases)).annotated(mentions)
    gold = predicted.annotated(mention for mention, case in zip(mentions, cases, strict=True) if case[2])
    floors = floors_for(
        [(gold, predicted)], [], Schema(mention_labels=("GOOD", "BAD", "MIXED")), ("GOOD", "BAD", "MIXED")
    )
    assert floors["BAD"] == WITHHELD and "GOOD" not in floors
    calibration = Calibration(floors=floors)
    shown = [mention.label for mention in calibration.applied(predicted).mentions]
    assert (shown.count("GOOD"), shown.count("BAD"), shown.count("MIXED"), calibration.withheld) == (40, 0, 10, ["BAD"])
    assert len(calibration.applied(predicted, Thresholds(mention=0.5)).mentions) == 90


@pytest.mark.parametrize(("n_right", "is_withheld"), [(45, True), (55, False)])
def test_an_arc_label_is_shown_once_half_of_it_is_right(n_right, is_withheld):
    mentions = [Mention(label="X", fragments=(Span(n, n + 1),)) for n in range(101)]
    arcs = [Relation(label="NEXT", source=a, target=b, score=0.5) for a, b in pairwise(mentions)]
    predicted = Document(text="x" * 101).annotated(mentions, arcs)
    pairs = [(predicted.annotated(mentions, arcs[:n_right]), predicted)]
    floors = floors_for(pairs, [], Schema(mention_labels=("X",), relation_labels=("NEXT",)), ["X", "NEXT"])
    assert floors == ({"NEXT": WITHHELD} if is_withheld else {})


def test_calibrating_twice_on_the_same_documents_counts_them_once():
    mentions = [Mention(label="X", fragments=(Span(n, n + 1),), score=0.99 - n / 100) for n in range(40)]
    predicted = Document(text="x" * 40).annotated(mentions)
    pairs = [(predicted.annotated(mentions[::2]), predicted)]
    once = Calibration().anchored().refitted(pairs)
    assert once.anchored().refitted(pairs) == once and once.mention != Calibration().mention


def test_runs_start_from_the_first_model_until_the_corrections_outnumber_its_documents(garden_model, tmp_path):
    later, recipe = shutil.copytree(garden_model, tmp_path / "later"), read_recipe("light")
    assert [choose_start(recipe, garden_model, later, count) for count in (29, 30)] == [garden_model, later]
    assert choose_start(read_recipe("ensemble"), garden_model, later, 5) is None


@pytest.mark.parametrize("encoder", [None, "light", "some/transformer"])
def test_the_main_run_stays_light_whatever_the_encoder(garden_model, encoder):
    recipe = choose_recipe(Served("v", garden_model, ProjectSettings(encoder=encoder)), None)
    assert (recipe.name, recipe.encoders) == ("light", ("light",) * 3)
