import json
from dataclasses import replace

import pytest

from arcloop.scoring.differences import vote
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.gold import Rule, gold_of
from arcloop_labelstudio.payloads import VERDICT_ACTION, Annotation
from arcloop_labelstudio.results.writer import write_result
from events import moment
from results import in_full
from samples import files_of, marked

XML = write_config(["X", "Y", "Z"], ["R", "S"], codes=True)
CONFIG = read_config(XML)
PLAIN = "aa bb cc"
ONE, OTHER = marked("[aa|X] bb [cc|Z]"), marked("[aa|Y] bb [cc|Z]")
HASTY = {"lead_time": 0.5, "parent_prediction": 1}


def annotations(*versions):
    """Each version is a document, or one with its annotation's own fields."""
    for number, version in enumerate(versions, 1):
        document, fields = version if isinstance(version, tuple) else (version, {})
        origin = "prediction" if "parent_prediction" in fields else "manual"
        result = [item | {"origin": origin} for item in write_result(document, CONFIG)]
        yield {
            "id": number,
            "completed_by": number,
            "result": result,
            "lead_time": 30,
            "created_at": moment(number),
        } | fields


def gold(*versions):
    records = [Annotation(**annotation).record(1) for annotation in annotations(*versions)]
    return gold_of(1, {"text": PLAIN}, records, CONFIG)


@pytest.mark.parametrize(
    ("versions", "rule", "unsettled"),
    [
        ([ONE], Rule.ONE_ANNOTATOR, None),
        ([(ONE, {"lead_time": None})], Rule.ONE_ANNOTATOR, None),  # imported
        ([(ONE, HASTY)], Rule.ONE_ANNOTATOR, "hasty"),
        ([(ONE, HASTY), (ONE, HASTY)], Rule.AGREEMENT, "hasty"),
        ([ONE, (OTHER, HASTY)], Rule.ONE_ANNOTATOR, None),
        ([ONE, (OTHER, HASTY), (OTHER, HASTY)], Rule.ONE_ANNOTATOR, None),
        ([ONE, ONE], Rule.AGREEMENT, None),
        ([OTHER, ONE], Rule.LATEST, "disputed"),
        ([ONE, ONE, OTHER], Rule.MAJORITY, None),
        ([OTHER, OTHER, ONE, ONE], Rule.LATEST, "disputed"),
        ([OTHER, marked("aa bb [cc|Z]"), ONE], Rule.LATEST, "disputed"),
        ([marked("[aa|X] [bb|X] [cc|Z]"), marked("[aa|X] bb cc"), marked("aa bb [cc|Z]")], Rule.MAJORITY, None),
        ([(ONE, {"ground_truth": True}), OTHER], Rule.GROUND_TRUTH, None),
        ([(each, {"ground_truth": True, "lead_time": None}) for each in (OTHER, ONE)], Rule.LATEST, "disputed"),
        ([(ONE, {"last_action": "fixed_and_accepted", **HASTY}), OTHER], Rule.ONE_ANNOTATOR, None),
        (
            [ONE, (OTHER, {"reviews": [{"id": 2, "accepted": False}, {"id": 1, "accepted": True}]})],
            Rule.ONE_ANNOTATOR,
            None,
        ),
        ([(ONE, {"reviews": [{"id": 1, "accepted": False}], "last_action": "updated"})], Rule.ONE_ANNOTATOR, None),
    ],
)
def test_gold_is_read_work_that_one_person_a_true_majority_or_the_lead_stands_for(versions, rule, unsettled):
    task = gold(*versions)
    assert (task.rule, task.unsettled) == (rule, unsettled) and in_full(task.document) == in_full(ONE)


def test_an_arc_wins_a_majority_across_edges_and_a_code_is_never_voted_away():
    wide, narrow = marked("[aa bb|X|1] [cc|Z|2]", [("R", "1", "2")]), marked("[aa|X|1] bb [cc|Z|2]", [("R", "1", "2")])
    assert in_full(gold(wide, narrow, ONE).document) == in_full(narrow)
    assert gold(marked("[aa|X|1|K1] bb [cc|Z]"), ONE, ONE).unsettled == "disputed"


def test_only_those_who_were_offered_a_label_vote_on_it():
    older = replace(marked("[aa|X] bb cc"), unchecked=frozenset({"Z"}))
    found = vote([ONE, older, older])
    assert in_full(found.document) == in_full(ONE) and not found.undecided and not found.document.unchecked


def test_a_verdict_that_was_edited_is_still_nobodys_own():
    task = gold(
        ONE, OTHER, (marked("aa [bb|X] cc"), {"completed_by": 1, "ground_truth": True, "last_action": VERDICT_ACTION})
    )
    assert task.verdict and not task.unsettled and [own.annotation.id for own in task.submissions] == [1, 2]


def test_a_disputed_task_teaches_only_the_labels_that_are_not_in_dispute():
    one, other = (
        marked(f"[aa|{label}|1] [bb|Z|2|{label}1] [cc|Z|3|K]", [("R", "1", "2"), ("S", "2", "3")]) for label in "XY"
    )
    taught = gold(one, other).as_evidence().document
    assert [(m.label, m.code) for m in taught.mentions] == [("Z", None), ("Z", "K")]
    assert [arc.label for arc in taught.relations] == ["S"] and taught.unchecked == {"X", "Y", "R"}
    assert gold(ONE, marked("[aa|Y] bb cc")).as_evidence() is None


@pytest.fixture
def export_file(tmp_path):
    kinds = {
        "good": [ONE],
        "disputed": [ONE, OTHER],
        "hasty": [(ONE, HASTY)],
        "bad": [(ONE, {"last_action": "rejected"})],
    }
    tasks = [
        {"data": {"name": name, "text": PLAIN, "NHC": "secret"}, "annotations": [*annotations(*versions)]}
        for name, versions in kinds.items()
    ]
    (tmp_path / "in.json").write_text(json.dumps(tasks))
    return tmp_path / "in.json"


def test_convert_writes_unsettled_tasks_beside_the_corpus(cli, tmp_path, export_file):
    assert "1 disputed, 1 hasty" in cli("convert", export_file, tmp_path / "out", "--strict", code=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]
    ran = cli("convert", export_file, tmp_path / "out", "--drop-column", "NHC")
    assert "rejected" in ran.err and "Wrote 2 document(s)" in ran.out
    assert sorted(files_of(tmp_path, "**/*.ann")) == [
        "out-unsettled/disputed/annotator-1/disputed.ann",
        "out-unsettled/disputed/annotator-2/disputed.ann",
        "out-unsettled/hasty/hasty.ann",
        "out/good.ann",
    ]
    assert not any(b"secret" in content for content in files_of(tmp_path / "out-unsettled").values())
    cli("convert", export_file, tmp_path / "all", "--include-unsettled")
    assert len(files_of(tmp_path / "all", "*.ann")) == 3 and not (tmp_path / "all-unsettled").exists()


def test_other_commands_take_an_export_files_unsettled_tasks_for_unlabelled(cli, export_file):
    ran = cli("config", export_file)
    assert "read as unlabelled" in ran.err and 'value="Y"' not in ran.out
