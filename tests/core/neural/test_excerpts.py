from itertools import accumulate, pairwise

import pytest

from arcloop.api import load
from arcloop.document import Document
from arcloop.models.catalogue import starters
from arcloop.models.config import Schema
from arcloop.neural import excerpts
from arcloop.packs.known import packs_named
from arcloop.text.words import Window
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import read_recipe
from samples import content, garden, marked

TWO_EXAMPLES = """Example 1: 4-Methoxybiphenyl
4-Bromoanisole (1.9 g), phenylboronic acid (1.3 g) and Pd(PPh3)4 (0.1 g) were heated in dioxane (20 mL). The mixture \
was extracted with ether. The extract was evaporated to give the title compound (1.5 g).
Example 2: 4-Nitroanisole
4-Nitrophenol (1.4 g) and methyl iodide (1.5 g) were stirred in acetone (20 mL). The mixture was filtered and \
evaporated to give the title compound (1.2 g)."""
needs_chemistry = pytest.mark.skipif("chemistry" not in starters(), reason="the chemistry starter has been deleted")


@needs_chemistry
def test_no_mention_leaves_its_heading_and_no_arc_joins_two_examples():
    found, second = load("chemistry").annotate(TWO_EXAMPLES), TWO_EXAMPLES.index("Example 2")
    phrases = {found.text_of(mention) for mention in found.mentions}
    assert {"4-Bromoanisole (1.9 g)", "4-Nitrophenol (1.4 g)"} <= phrases and not any("\n" in p for p in phrases)
    sides = {(arc.source.start < second, arc.target.start < second) for arc in found.relations}
    assert sides == {(True, True), (False, False)}


@needs_chemistry
def test_a_wrapped_name_is_still_one_mention():
    text = (
        "To a cooled and stirred solution of 3-amino-5-(4-chlorophenyl)-\n1-methylpyrazole (1.3 g) in THF (20 mL) was "
        "added acetyl\nchloride (0.5 g). The mixture was stirred and evaporated to\ngive the title compound (1.5 g)."
    )
    found = load("chemistry").annotate(text)
    assert sum("\n" in found.text_of(mention) for mention in found.mentions) == 2


def test_gold_that_runs_over_lines_or_examples_lifts_the_rule():
    tail = " and then some more words to make the line long." * 2
    plain = Schema().extended(garden(3))
    address = marked(f"[Kew Gardens\nRichmond|PLACE]{tail}")
    cited = marked(f"[Anisole|M|a]{tail}\nExample 2:\n[It|M|b]{tail}", [("IS", "b", "a")])
    assert not plain.joins_lines and not plain.joins_sections
    assert plain.extended([address]).joins_lines and plain.extended([cited]).joins_sections


def _joined(documents):
    whole = Document(text=" ".join(document.text for document in documents))
    starts = accumulate((len(document.text) + 1 for document in documents), initial=0)
    cut = [Window(*(start, start + len(d.text)) * 2) for start, d in zip(starts, documents, strict=False)]
    return excerpts.joined(whole, cut, documents, ())


def test_a_long_text_is_read_in_bounded_excerpts_with_the_same_result(tiny_recipe, tmp_path, monkeypatch):
    model = train_members(
        make_plan(read_recipe(str(tiny_recipe)).adjusted(n_members=1), [_joined(garden(4, seed)) for seed in range(8)]),
        tmp_path,
    )
    long = _joined(garden(40, seed=9))
    [whole], sizes, read = model.annotate([long]), [], model._predict
    monkeypatch.setattr(model, "_excerpt_size", 1200)
    monkeypatch.setattr(excerpts, "_MARGIN_SHARE", 4)
    monkeypatch.setattr(
        model, "_predict", lambda batch, how: sizes.extend(len(d.text) for d in batch) or read(batch, how)
    )
    assert content(model.annotate([long])[0]) == content(whole) and len(whole.relations) > 30
    assert len(sizes) > 5 and max(sizes) <= 1200
    assert content(model.relate([whole])[0]) == content(whole)


def test_a_model_with_many_labels_reads_less_at_a_time():
    assert [excerpts.excerpt_size(n_labels, 3) for n_labels in (0, 23, 200)] == [24_000, 24_000, 6000]


@pytest.mark.parametrize("length", [0, 1, excerpts.SIZE, excerpts.SIZE + 1, 1_000_000])
def test_the_kept_parts_tile_the_text(length):
    text = (TWO_EXAMPLES + "\n").ljust(length, "x")[:length]
    cut = excerpts.excerpt_windows(length, packs_named(("chemistry",)).lines.section_starts(text))
    assert (cut[0].keep_start, cut[-1].keep_end) == (0, length)
    assert all(before.keep_end == after.keep_start for before, after in pairwise(cut))
    assert all(window.end - window.start <= excerpts.SIZE for window in cut)
