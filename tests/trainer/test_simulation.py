"""`simulate`, its curves and their pictures."""

import json

import pytest

from arcloop_trainer.simulation.curves import words_to_reach
from arcloop_trainer.simulation.picture import draw_curves
from samples import garden, write_brat


def test_simulate_writes_a_curve_for_each_order(cli, tiny_recipe, tmp_path):
    pool, test = write_brat(garden(20), tmp_path / "pool"), write_brat(garden(5, 1), tmp_path / "test")
    out = tmp_path / "out"
    cli("simulate", pool, "--test", test, "--recipe", tiny_recipe, "--rounds", 2, "--epochs", 20, "--out", out)
    curves = json.loads((out / "curves.json").read_text())
    assert list(curves) == ["random", "uncertainty", "disagreement"]
    for first, last in curves.values():
        assert first["words"] < last["words"] and first["f1"] < last["f1"]
        assert last["edits_per_document"] < first["edits_per_document"]
    assert {path.name for path in out.iterdir()} == {"curves.json", "runs.json", "curves.png", "curves.svg"}


def test_words_to_reach_a_score_are_read_between_points():
    curve = [{"words": 100, "f1": 0.5}, {"words": 300, "f1": 0.7}]
    assert [words_to_reach(curve, f1) for f1 in (0.4, 0.6, 0.8)] == [100, pytest.approx(200), None]


def test_the_picture_has_a_line_for_each_order_and_measure():
    curves = {"uncertainty": [{"words": 1000 * n, "f1": n / 4, "edits_per_document": 9 - n} for n in (1, 2)]}
    drawn = [line.get_xydata().tolist() for axes in draw_curves(curves).axes for line in axes.lines]
    assert drawn == [[[1000, 0.25], [2000, 0.5]], [[1000, 8], [2000, 7]]]
