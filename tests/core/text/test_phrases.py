from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import Mention, Span
from arcloop.text.phrases import MAX_WORDS, PhrasedText, PhraseIndex, phrase_of
from samples import marked

WORDS = st.lists(st.sampled_from("abc"), max_size=12)


@given(st.sets(WORDS.map(lambda words: tuple(words[:3]))), WORDS, st.booleans())
def test_the_index_finds_what_trying_every_range_does(phrases, words, any_order):
    index, key = PhraseIndex(((phrase, phrase) for phrase in phrases), any_order=any_order), set if any_order else tuple
    ranges = [(first, last) for first in range(len(words)) for last in range(first + 1, len(words) + 1)]
    wanted = [(a, b, own) for a, b in ranges if (own := [p for p in phrases if key(p) == key(words[a:b])])]
    assert list(index.every(words)) == wanted
    assert all(index.get(words[first:last]) == own for first, last, own in wanted)
    end, longest = 0, []
    for found in sorted(wanted, key=lambda found: (found[0], -found[1])):
        if found[0] >= end:
            end, longest = found[1], [*longest, found]
    assert list(index.longest(words)) == longest


def test_case_accents_and_spacing_do_not_count_and_marked_words_are_passed_over():
    document = marked("[Cáncer renal|A], CANCER\nRENAL y cáncer [renal|A]")
    text, index = PhrasedText(document.text), PhraseIndex([(phrase_of("cáncer renal"), "A")])
    [(first, last, _)] = index.longest(text.without(document.mentions))
    assert document.text[slice(*text.words.span(first, last))] == "CANCER\nRENAL"


def test_nested_mentions_cost_a_bounded_number_of_matches_for_each_word():
    text = PhrasedText("a " * 2000)
    phrases = [text.phrase_of(Mention(label="A", fragments=(Span(0, end),))) for end in range(1, 4000, 2)]
    index = PhraseIndex((phrase, None) for phrase in phrases if phrase)
    assert sum(map(bool, phrases)) == MAX_WORDS and sum(1 for _ in index.every(text.forms)) <= MAX_WORDS * 2000
