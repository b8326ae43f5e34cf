"""The tutorial's commands work as they stand, and print what it quotes."""

import re

import httpx
import openpyxl
import pytest

from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import starters
from tutorial import PAGE, blocks, started


@pytest.mark.studio
@pytest.mark.skipif("chemistry" not in starters(), reason="the starter's folder has been deleted")
def test_the_tutorial_leads_from_a_spreadsheet_to_delivered_gold(studio_installed, tmp_path):
    with started(tmp_path, min_corrections=1000) as reader:  # test_loop.py has the retraining
        reader.follow(2)
        assert "the residue" in (reader.folder / "preview.html").read_text()
        reader.follow(3)
        reader.annotate()
        with httpx.Client(trust_env=False, follow_redirects=True) as browser:
            assert "procedures.csv" in browser.get(reader.follow(5).split()[-1]).text
        disputed = reader.follow(6).partition("Disputed")[2]
        assert re.search(r"NB-0102 +1 ", disputed) and not re.search(r"NB-0101 +\d+ +http", disputed)
        reader.follow(7)
        reader.follow(8)
    steps = map(int, re.findall(r"^## (\d+)\. ", PAGE.read_text(), re.MULTILINE))
    assert reader.steps_done == {step for step in steps if blocks(step, "sh")}

    for name in re.findall(r"`(gold/[\w.]+)`", PAGE.read_text()):
        assert (reader.folder / name).exists(), name
    gold = read_corpus(reader.folder / "gold").labelled()
    assert len(gold) == 14 and all(document.relations for document in gold)
    header, *rows = openpyxl.load_workbook(reader.folder / "results.xlsx").worksheets[0].values
    assert {"Entry", "Series"} <= set(header) and len(rows) == sum(len(document.mentions) for document in gold)
