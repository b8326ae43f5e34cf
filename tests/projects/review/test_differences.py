from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import Document, Mention, Relation, Span
from arcloop.errors import FormatError
from arcloop.scoring.differences import Comparison, letter
from arcloop_projects.review.doubling import changes
from arcloop_projects.review.excerpts import Mark, excerpt, pieces
from arcloop_projects.store.queries import Coverage
from samples import content, marked

TEXT = "abcdefghijkl"
spans = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 8), st.integers(1, 3))
mentions = st.builds(
    Mention,
    label=st.sampled_from("XY"),
    fragments=st.lists(spans, min_size=1, max_size=2).map(tuple),
    code=st.sampled_from([None, "1", "2"]),
)


@st.composite
def versions(draw):
    """Two or three selections from the same few mentions, so that they partly agree."""
    pool, found = draw(st.lists(mentions, min_size=2, max_size=6, unique=True)), []
    for _ in range(draw(st.integers(2, 3))):
        own = [replace(m, code=draw(st.sampled_from([m.code, None]))) for m in pool if draw(st.integers(0, 3))]
        ends = draw(st.lists(st.permutations(pool).map(lambda order: tuple(order[:2])), max_size=4, unique=True))
        arcs = [Relation(label=draw(st.sampled_from("RS")), source=a, target=b) for a, b in ends]
        found.append(Document(text=TEXT).annotated(own, arcs))
    return found


@given(versions())
def test_choosing_one_version_throughout_gives_that_version(documents):
    comparison = Comparison(documents)
    assert bool(comparison.differences) == any(content(d) != content(documents[0]) for d in documents)
    for index, document in enumerate(documents):
        assert content(comparison.decided([letter(index)] * len(comparison.differences))) == content(document)


def test_arcs_follow_a_mention_whose_edges_are_disputed_and_a_code_is_a_decision_of_its_own():
    arcs = [("CUTS", "t", "p")]
    one = marked("[The saw|TOOL|t] cut the [rose|PLANT|p|1].", arcs)
    other = marked("The [saw|TOOL|t] cut the [rose|PLANT|p|2].", arcs)
    comparison = Comparison([one, other])
    assert [(d.kind, list(d.choices)) for d in comparison.differences] == [
        ("mention", ["A", "B", "all", "none"]),
        ("attribute", ["A", "B", "none"]),
    ]
    assert content(comparison.decided("BA")) == content(marked("The [saw|TOOL|t] cut the [rose|PLANT|p|1].", arcs))
    assert content(comparison.decided(["none", "none"])) == content(marked("The saw cut the [rose|PLANT]."))


def test_an_arc_that_was_chosen_is_never_dropped_in_silence():
    one = marked("The [saw|TOOL|t] cut the [rose|PLANT|p].", [("CUTS", "t", "p")])
    with pytest.raises(FormatError, match="Difference 2 keeps an arc"):
        Comparison([one, marked("The saw cut the [rose|PLANT].")]).decided("BA")


def test_an_attribute_that_one_annotator_was_not_offered_is_no_dispute_and_is_kept():
    bare = replace(marked("No [rose|PLANT]."), unchecked=frozenset({"Assertion"}))
    negated = Document(text=bare.text).annotated([replace(bare.mentions[0], attributes={"Assertion": "Negated"})])
    comparison = Comparison([bare, negated])
    assert not comparison.differences and comparison.decided([]).mentions[0].attributes == {"Assertion": "Negated"}


@given(st.lists(st.tuples(spans, st.sampled_from(Mark))))
def test_pieces_are_the_text_and_each_character_has_its_strongest_mark(marks):
    found = [
        (character, piece["mark"]) for piece in pieces(TEXT, marks, [Span(0, len(TEXT))]) for character in piece["text"]
    ]
    covering = [{mark for span, mark in marks if span.start <= place < span.end} for place in range(12)]
    assert found == [(c, min(own, key=list(Mark).index, default=None)) for c, own in zip(TEXT, covering, strict=True)]


def test_an_excerpt_has_whole_words_around_both_ends_of_a_long_arc():
    text = "word " * 100 + "source " + "word " * 100 + "target"
    ends = [Span(500, 506), Span(1007, 1013)]
    shown = "".join(piece["text"] for piece in excerpt(text, ends, [])).split()
    assert set(shown) == {"…", "word", "source", "target"} and shown.count("…") == 2 and len(shown) < 50


def test_a_draw_is_exact_prefers_untouched_tasks_and_takes_back_only_when_the_share_falls():
    def after(tasks, *arguments):
        changed = {task.id: overlap for task, overlap in changes(tasks, *arguments)}
        return [task._replace(overlap=changed.get(task.id, task.overlap)) for task in tasks]

    def doubled(tasks):
        return {task.id for task in tasks if task.overlap == 2}

    first = after([Coverage(id_, 1, int(id_ < 50)) for id_ in range(100)], 0.2, 0, -1)
    assert len(doubled(first)) == 20 and min(doubled(first)) >= 50
    second = after(first + [Coverage(id_, 1, 0) for id_ in range(100, 150)], 0.2, 0.2, 99)
    assert second[:100] == first and len(doubled(second)) == 30
    assert after(second[50:], 0.2, 0.2, 149) == second[50:]  # deleting tasks takes nothing back
    assert len(lower := doubled(after(second, 0.1, 0.2, 149))) == 15 and lower < doubled(second)
    assert not doubled(after(second, 0, 0.2, 149))
