"""`simulate`, its curves and their pictures."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from arcloop.axis import Axis
from arcloop_trainer.simulation.curves import words_to_reach
from arcloop_trainer.simulation.picture import write_png, write_svg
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


def test_both_pictures_have_each_point_in_the_same_place(tmp_path):
    curves = {"uncertainty": [{"words": 1000 * n, "f1": n / 4, "edits_per_document": 9 - n} for n in (1, 2, 3)]}
    write_svg(curves, tmp_path / "c.svg")
    write_png(curves, tmp_path / "c.png")
    dots = ElementTree.parse(tmp_path / "c.svg").findall("{*}circle")
    places = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in dots]
    heights = [-y for _, y in places]
    assert places == sorted(places) and heights[0] < heights[1] < heights[2] and heights[3] > heights[4] > heights[5]
    with Image.open(tmp_path / "c.png") as image:
        assert {image.getpixel((round(x), round(y))) for x, y in places} == {(0x00, 0x72, 0xB2)}


@given(st.floats(0, 1e7), st.floats(0, 1e7))
def test_an_axis_holds_its_values_in_a_few_steps(one, other):
    low, high = sorted((one, other))
    axis = Axis.covering(low, high)
    assert 2 <= len(axis.ticks) <= 5 and 0 <= axis.place(low, 0, 100) <= axis.place(high, 0, 100) <= 100
