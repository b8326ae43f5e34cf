from dataclasses import replace

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from samples import GARDEN, garden


def doubts(arc_score=0.99, **changes):
    """The words and the reason of each marked region, where all is sure but what is changed on the last mention."""
    document = garden(2)[1]
    sure = {mention: replace(mention, score=0.99) for mention in document.mentions}
    sure[document.mentions[-1]] = replace(sure[document.mentions[-1]], **changes)
    document = replace(document, relations=(replace(document.relations[0], score=arc_score),)).with_mentions(sure)
    regions = [item for item in write_result(document, read_config(GARDEN)) if item["type"] == "labels"]
    marked = [item for item in regions if item["id"].startswith("doubt")]
    assert regions[: len(marked)] == marked
    return [
        (document.mentions.index(next(m for m in sure if m.start == i["value"]["start"])), *i["meta"]["text"])
        for i in marked
    ]


def test_a_doubtful_span_code_or_arc_marks_its_mention_which_comes_first_with_the_reason():
    assert doubts() == []
    assert doubts(score=0.6) == [(2, "Doubtful: its words or its label (60% sure).")]
    assert doubts(attribute_scores={"code": 0.3}) == [(2, "Doubtful: its code (30% sure).")]
    [(index, reason)] = doubts(arc_score=0.2)
    assert index == 1 and "its arc cuts to “" in reason


def test_the_script_is_told_of_a_doubtful_arc_apart_from_its_mention():
    document = garden(2)[1]
    document = replace(document, relations=(replace(document.relations[0], score=0.2),))
    source, *_, arc = write_result(document, read_config(GARDEN))
    doubt = {"to": arc["to_id"], "name": arc["labels"][0], "why": "this arc (20% sure)."}
    assert source["id"] == arc["from_id"] and source["meta"]["arcloop"] == {"mention": "", "arcs": [doubt]}


def test_gold_is_never_marked():
    assert not any("meta" in item for item in write_result(garden(1)[0], read_config(GARDEN)))
