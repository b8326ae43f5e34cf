from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import Mention, Span, reading_order
from arcloop.text.mention_index import LeftmostOverlap, paired

spans = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 20), st.integers(1, 8))
mentions = st.lists(
    st.builds(Mention, label=st.just("X"), fragments=st.lists(spans, min_size=1, max_size=2)), unique=True
)


@given(mentions, mentions)
def test_overlaps_are_found_and_paired_as_by_looking_at_every_mention(ours, theirs):
    index, free, expected = LeftmostOverlap(theirs), sorted(theirs, key=reading_order), []
    for mention in sorted(ours, key=reading_order):
        assert found.overlaps(mention) if (found := index.of(mention)) else not any(map(mention.overlaps, theirs))
        if other := next(filter(mention.overlaps, free), None):
            free.remove(other)
            expected.append((mention, other))
    assert list(paired(ours, theirs)) == expected
