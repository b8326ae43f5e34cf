import random
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.domains.chemistry import sieves
from arcloop.neural.joint.swapping import Swapper
from arcloop.neural.papers.dutt import split_with_long_token
from arcloop.packs.known import packs_named
from arcloop.text.words import NAME_MIDDLE, windows
from samples import garden, marked

split_words = packs_named(("english", "chemistry")).words
PROCEDURE = (
    "Example 3\n2-(4-Bromo-3,5-difluorophenyl)-1,3-oxazol-5-amine (7b) (1.25 g) in THF (4 mL) was dried (Na2SO4)."
)


@given(st.text(), st.booleans())
def test_words_are_in_order_and_leave_out_only_blanks(text, collapse):
    words = split_words(text, collapse_names=collapse)
    gaps = [text[a:b] for a, b in zip([0, *words.ends], [*words.starts, len(text)], strict=True)]
    assert all(a < b for a, b in zip(words.starts, words.ends, strict=True)) and all(words.forms)
    assert all(a <= b for a, b in zip(words.ends, words.starts[1:], strict=False))
    assert not re.sub("[\\s\ufeff\u200b\xad]", "", "".join(gaps))


@pytest.mark.parametrize(
    "variant",
    [
        textwrap.fill(PROCEDURE, 24),
        PROCEDURE.replace(" ", "\xa0").replace("\n", "\r\n"),
        PROCEDURE.replace(" (", "(").replace(") ", ")"),
        PROCEDURE.replace("(", " ( ").replace(")", " ) "),
        "\ufeff" + PROCEDURE.replace("-", "\u2010"),
    ],
)
def test_layout_does_not_change_what_a_model_reads(variant):
    clean = split_words(PROCEDURE, collapse_names=True).forms
    assert NAME_MIDDLE in clean and split_words(variant, collapse_names=True).forms == clean


@given(st.integers(0, 3000), st.integers(30, 400), st.integers(0, 12))
def test_windows_tile_the_text_and_keep_their_margins(length, size, margin):
    found = windows(length, size, margin)
    assert [place for w in found for place in range(w.keep_start, w.keep_end)] == list(range(length))
    for w in found:
        assert 0 <= w.start < w.end <= length and w.end - w.start <= size
        assert (w.keep_start == 0 or w.keep_start - w.start >= margin) and (
            w.end == length or w.end - w.keep_end >= margin
        )


def test_the_long_token_stands_for_a_name_beyond_25_characters():
    text = "of 2-(4-bromo-3,5-difluorophenyl)-1,3-oxazole, then"
    words = split_with_long_token(text, 25)
    assert words.forms[-3:] == [NAME_MIDDLE, ",", "then"] and text[words.starts[-3] : words.ends[-3]].endswith(
        "oxazole"
    )


@pytest.mark.parametrize(
    ("sieve", "before", "after"),
    [
        (sieves.drop_dangling_word, "[Alcohol and|E]", "[Alcohol|E] and"),
        (sieves.take_article, "dry the [residue|E]", "dry [the residue|E]"),
        (sieves.take_article, "soda [residue|E], [salt A|E] [oil|E]", "soda [residue|E], [salt A|E] [oil|E]"),
        (sieves.join_open_ended, "[ethanol in|E] [the reaction mixture|E]", "[ethanol in the reaction mixture|E]"),
        (
            sieves.split_identifier,
            "[7-fluorobenzofuran-3(2H)-one|E] [84c (340 mg, 2.2 mmol)|E]",
            "[7-fluorobenzofuran-3(2H)-one|E|1] [84c|E] [(340 mg, 2.2 mmol)|E|1]",
        ),
    ],
)
def test_each_sieve_on_the_papers_example(sieve, before, after):
    document = marked(before)
    assert set(sieve(document.text, document.mentions)) == set(marked(after).mentions)
    assert set(sieves.sift(document.text, document.mentions)) == set(marked(after).mentions)


def test_swapped_mentions_keep_their_offsets_codes_and_arcs():
    documents = garden(12)
    known = {(m.label, d.text_of(m), m.code) for d in documents for m in d.mentions}
    swapper = Swapper(documents, 1.0)
    varied = [swapper.varied(document, random.Random(n)) for n, document in enumerate(documents)]
    assert {(m.label, d.text_of(m), m.code) for d in varied for m in d.mentions} <= known
    assert all(len(d.relations) == 1 for d in varied) and [d.text for d in varied] != [d.text for d in documents]
