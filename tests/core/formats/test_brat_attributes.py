from hypothesis import given
from hypothesis import strategies as st

from arcloop.attributes import with_single_values
from arcloop.document import FLAG
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.writer import everything, write_ann

TEXT = "no frost, some hail"
ANN = (
    "T1\tWeather 3 8\tfrost\n"
    "A7\tAssertion T1 Negated\n"
    "T2\tWeather 15 19\thail\n"
    "M1\tSevere T2\n"
    "A2\tStatus T2 Past\n"
    "A3\tStatus T2 Future\n"
    "A4\tStatus T2 Past\n"
    "#1\tAnnotatorNotes T2\t12/3\n"
)
DOCUMENT = read_standoff(TEXT, ANN).document
FROST, HAIL = DOCUMENT.mentions


def test_a_and_m_lines_are_attributes_and_come_back_byte_for_byte():
    assert FROST.attributes == {"Assertion": "Negated"}
    assert HAIL.all_attributes == {"Severe": FLAG, "Status": "Future|Past", "code": "12/3"}
    assert write_ann(DOCUMENT, ANN, shown=everything) == (ANN, [])


def test_a_changed_value_keeps_its_line_a_cleared_one_goes_and_a_new_one_takes_a_free_id():
    edited = DOCUMENT.with_mentions(
        {
            FROST: FROST.with_attributes({"Assertion": "Speculated", "Severe": FLAG}),
            HAIL: HAIL.with_attributes({"Status": "Future", "code": "12/3"}),
        }
    )
    assert write_ann(edited, ANN, shown=everything)[0] == (
        "T1\tWeather 3 8\tfrost\nA7\tAssertion T1 Speculated\nT2\tWeather 15 19\thail\n"
        "A3\tStatus T2 Future\n#1\tAnnotatorNotes T2\t12/3\nA8\tSevere T1\n"
    )


def test_a_value_that_was_not_shown_is_not_taken_for_deleted():
    bare = DOCUMENT.with_mentions({mention: mention.with_attributes({}) for mention in DOCUMENT.mentions})
    ann, _ = write_ann(bare, ANN, shown=lambda name, value: value == "Negated")
    assert ann == ANN.replace("A7\tAssertion T1 Negated\n", "")


_PAIRS = st.lists(st.tuples(st.sampled_from(["Status", "Severe", "code"]), st.sampled_from(["1/2", "3", "Past1"])))


@given(_PAIRS, _PAIRS)
def test_any_edit_of_the_attributes_reads_back(one, other):
    edited = DOCUMENT.with_mentions({FROST: with_single_values(FROST, one), HAIL: with_single_values(HAIL, other)})
    back = read_standoff(TEXT, write_ann(edited, ANN, shown=everything)[0])
    assert [m.all_attributes for m in back.document.mentions] == [m.all_attributes for m in edited.mentions]
    assert not back.problems
