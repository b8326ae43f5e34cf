import json
from dataclasses import replace

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.gold import gold_of
from arcloop_labelstudio.payloads import Annotation
from arcloop_labelstudio.results.guesses import stamped
from arcloop_projects.suggesting.naming import guess_names
from results import arc, region
from samples import CHEMISTRY

CONFIG, TEXT = read_config(CHEMISTRY), "one two three four five"
REGIONS = [
    region("a", 0, 3),
    region("b", 4, 7),
    region("c", 8, 13),
    region("d", 14, 18),
    region("f", 19, 23, "FRAGMENT"),
]
DRAWN = [*REGIONS, arc("b", "a"), arc("c", "a"), arc("d", "b", "same"), arc("d", "f"), arc("d", "c", direction="bi")]


def record(result, at="2026-01-01T10:00:00Z"):
    return Annotation(id=1, result=json.loads(json.dumps(result)), lead_time=30, updated_at=at).record(7)


def model(documents):
    """Sure only of the arc from the second word."""
    [document] = documents
    arcs = [replace(a, label="WORK_UP", score=0.99 if a.source.start == 4 else 0.5) for a in document.relations]
    return [document.annotated(document.mentions, arcs)]


def named():
    return replace(record(DRAWN), guesses=guess_names(record(DRAWN), TEXT, CONFIG, model, "v1"))


def test_a_sure_name_is_exported_but_is_no_evidence_and_an_unsure_one_is_reported():
    annotation = named()
    assert [(g["from_id"], g["label"]) for g in annotation.guesses] == [("d", "+part"), ("b", "workup")]
    assert guess_names(annotation, TEXT, CONFIG, model, "v1") == []
    task = gold_of(7, {"text": TEXT}, [annotation], CONFIG)
    assert [relation.label for relation in task.document.relations] == ["WORK_UP", "COREFERENCE"]
    assert sum("has no label" in str(fault) for fault in task.submissions[0].faults) == 2
    evidence = task.as_evidence().document
    assert [relation.label for relation in evidence.relations] == ["COREFERENCE"] and evidence.unchecked == {"WORK_UP"}
    assert evidence.text_of(evidence.mentions[-1]) == "four five"


def test_what_is_written_to_label_studio_comes_back_as_the_persons_own_unless_it_was_edited():
    annotation = named()
    written = stamped(annotation.result, annotation.updated, annotation.guesses)
    assert record(written, at="2026-01-01T11:00:00Z") == annotation
    edited = record(written[:-1], at="2026-01-01T11:00:00Z")
    assert edited.updated > annotation.updated and len(edited.result) == len(DRAWN) - 1


def test_a_name_stays_a_guess_when_the_person_leaves_it_but_not_when_they_change_it():
    for name, is_guess in (("workup", True), ("rxn", False)):
        saved_again = replace(record([*REGIONS[:2], arc("b", "a", name)]), guesses=named().guesses)
        [reading] = gold_of(7, {"text": TEXT}, [saved_again], CONFIG).submissions
        assert len(reading.document.relations) == 1 and bool(reading.guessed) == is_guess
