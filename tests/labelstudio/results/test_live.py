from dataclasses import replace

import pytest

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.live import LiveSuggestions
from arcloop_labelstudio.results.reader import read_result
from results import ONCOLOGY, TUMOUR, item, region

CONFIG = read_config(ONCOLOGY)
TEXT = "Nevus azul. Otro nevus  azul, un nevus azulado y un nevus azul atípico."
DRAWN = region("new", 0, 10, TUMOUR) | {"origin": "manual"}


def coder(document):
    return document.annotated(replace(mention, code="8780/0") for mention in document.mentions)


def answer(shown, live=None, **task):
    result = (live or LiveSuggestions()).answer({"id": 1, "data": {"text": TEXT}, **task}, shown, CONFIG, coder)
    assert all(each["type"] != "relation" for each in result)
    return [(m.start, m.code) for m in read_result(result, TEXT, CONFIG)[0].mentions]


def test_a_new_mention_gets_its_code_and_its_repeats_once():
    live = LiveSuggestions()
    assert answer([DRAWN], live) == [(0, "8780/0"), (17, "8780/0"), (52, "8780/0")]
    assert answer([DRAWN], live) == [] == answer([DRAWN], annotations=[{"result": [DRAWN]}])
    assert len(answer([DRAWN], drafts=[{"result": [DRAWN]}])) == 3


def test_marked_words_and_deleted_suggestions_are_left_alone_and_the_annotators_own_code_wins():
    earlier = [region("old", 52, 62, TUMOUR), item("old", "textarea", "code", text=["8720/0"])]
    suggested = [{"result": [region("m1", 17, 28, TUMOUR)]}]
    assert answer([*earlier, DRAWN], predictions=suggested) == [(0, "8720/0")]


@pytest.mark.parametrize(
    "shown",
    [
        None,
        [],
        ["x"],
        [DRAWN | {"origin": "prediction"}],
        [region("a", 0, 999, TUMOUR)],
        [region("a", 0, 5, "Negated")],
    ],
)
def test_anything_but_a_new_mention_gets_nothing(shown):
    assert answer(shown, drafts=7) == []


def test_a_code_that_we_gave_follows_a_resized_mention_and_any_other_stays():
    def coded(end, code):
        return [
            region("m1", 52, end, TUMOUR) | {"origin": "prediction-changed"},
            item("m1", "textarea", "code", text=[code]),
        ]

    live, suggested = LiveSuggestions(), [{"result": coded(57, "8720/0")}]
    assert answer(coded(57, "8720/0"), live, predictions=suggested) == []
    assert answer(coded(62, "8720/0"), live, predictions=suggested) == [(52, "8780/0")]
    assert answer(coded(62, "8720/0"), live, predictions=suggested) == []  # the annotator has typed it back
    assert answer(coded(70, "8727/0"), live, predictions=suggested) == []
    assert answer(coded(70, "8720/0"), predictions=suggested, annotations=[{"result": coded(70, "8720/0")}]) == []


def test_an_unsure_code_says_so_in_its_box_and_is_read_bare():
    def unsure(document):
        return document.annotated(m.with_attributes({"code": "8000/6"}, {"code": 0.2}) for m in document.mentions)

    result = LiveSuggestions().answer({"id": 1, "data": {"text": TEXT}}, [DRAWN], CONFIG, unsure)
    assert result[1]["value"]["text"][0].startswith("8000/6 – a guess: ")
    assert read_result(result, TEXT, CONFIG)[0].mentions[0].code == "8000/6"
