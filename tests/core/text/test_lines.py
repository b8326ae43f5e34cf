import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.packs.known import packs_named
from arcloop.text.words import NAME_MIDDLE

PACKS = packs_named(("english", "chemistry"))
line_starts, example_starts = PACKS.lines.line_starts, PACKS.lines.section_starts
BODY = (
    "4-Bromoanisole (1.9 g), 3-Amino-5-(4-chlorophenyl)-1-methyl-1H-pyrazole-4-carboxylic Acid Ethyl Ester (1.3 g) "
    "and Pd(PPh3)4 (0.1 g) were heated in DMF (20 mL) as in Example 3. The mixture was extracted with EtOAc, and the "
    "extract was evaporated to give Compound 7 (1.5 g)."
)


def openings(text, starts):
    return [text[start:].split()[0] for start in starts]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n", " \n  "])
@pytest.mark.parametrize("body", [BODY, f"tert-Butyl acrylate and {BODY}", textwrap.fill(BODY, 80)])
def test_the_line_after_a_heading_was_meant(newline, body):
    text = f"Example 1: 4-Methoxybiphenyl{newline}{body}"
    assert openings(text, line_starts(text)) == body.split()[:1]


@pytest.mark.parametrize("width", range(25, 130, 7))
def test_wrapping_is_never_taken_for_a_new_line_or_example(width):
    late = re.sub(rf"(.{{{width},}}?) ", "\\1\n", BODY)  # at the first space after the width
    for text in (textwrap.fill(BODY, width), textwrap.fill(BODY, width, break_long_words=False), late):
        assert line_starts(text) == example_starts(text) == []


@pytest.mark.parametrize(
    "heading",
    ["Example 2: Anisole", "EXAMPLE 12b", "Reference Example 1-3", "(Example 8) Anisole", "Intermediate IV. Anisole"],
)
def test_an_examples_heading_is_found(heading):
    assert example_starts(f"{BODY}\n{heading}\n{BODY}") == [len(BODY) + 1]


def test_a_sentence_that_opens_with_an_examples_product_is_no_heading():
    assert example_starts(f"Anisole\nExample 127A (1 g) and {BODY}") == []


def test_a_headings_name_and_the_next_lines_are_never_one_word():
    text = f"2-Chloro-4-(methyl)phenol\n(3-Bromo-5-fluoro-phenyl)methanol and {BODY}"
    words = PACKS.words(text, collapse_names=True)
    assert NAME_MIDDLE in words.forms and not any("\n" in text[slice(*words.span(i, i + 1))] for i in range(len(words)))


@given(
    st.lists(st.sampled_from(["\n", "\r\n", "\u2028", " ", "Example 1", ":", ".", "a", "Word " * 9, "😀"])).map("".join)
)
def test_starts_are_in_order_and_follow_a_line_break(text):
    for starts in (line_starts(text), example_starts(text)):
        assert starts == sorted(set(starts)) and all(text[start - 1] in "\n\u2028" for start in starts)


def test_a_block_of_short_lines_is_a_list_however_alike_their_lengths():
    text = "SIN ATIPIA CELULAR\nCARCINOMA DUCTAL\nMargen libre"
    assert openings(text, line_starts(text)) == ["CARCINOMA", "Margen"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "items",
    [
        ["basal cell carcinoma", "melanoma", "lipoma", "adenocarcinoma", "follicular lymphoma"],
        ["basal cell carcinoma", "melanoma"],
        ["carcinoma, margins free", "lipoma", "naevus", "melanoma, nodular type"],
        ["MODERATELY DIFFERENTIATED SQUAMOUS CELL CARCINOMA", "MELANOMA", "LIPOMA"],
    ],
)
def test_a_list_in_one_letter_case_is_no_wrapped_prose(items, newline):
    text = newline.join(items)
    assert [text[start:].splitlines()[0] for start in line_starts(text)] == items[1:]
