from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.reading import read_annotation
from arcloop_labelstudio.records import AnnotationRecord
from results import ONCOLOGY, TUMOUR, item, region


def faults_of(*result):
    annotation = AnnotationRecord(id=1, task=1, annotator=1, result=list(result), updated=1, seconds=30)
    return read_annotation(annotation, "linfoma", "", read_config(ONCOLOGY)).faults


def test_a_typed_code_that_a_picked_one_overrules_is_reported_and_a_suggested_one_is_not():
    picked = [region("m", 0, 7, TUMOUR), item("m", "taxonomy", "code-search", taxonomy=[["9591/3"]])]
    [fault] = faults_of(*picked, item("m", "textarea", "code", text=["9650/3"]))
    assert "one code typed and another picked" in fault
    assert not faults_of(*picked, item("m", "textarea", "code", text=["9590/3 – Linfoma"]))
    assert not faults_of(*picked, item("m", "textarea", "code", text=["9591/3"]))


def test_a_tumour_that_is_both_negated_and_speculated_is_reported():
    assert not faults_of(region("m", 0, 7, TUMOUR, "Negated"))
    assert "both Negated and Speculated" in faults_of(region("m", 0, 7, TUMOUR, "Negated", "Speculated"))[0]
