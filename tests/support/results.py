"""Items of Label Studio's results, and the configs of earlier releases."""

from pathlib import Path

from arcloop_labelstudio.config.writer import write_config

CONFIGS = Path(__file__).with_name("configs")
FORMER_CHEMISTRY = (CONFIGS / "chemistry-0.1.0.xml").read_text()
FORMER_ONCOLOGY = (CONFIGS / "oncology-es-0.1.0.xml").read_text()
# Assertions are extra labels in these. The first has a list of codes too, here cut down to three.
LABELLED_ONCOLOGY = (CONFIGS / "oncology-es-0.2.0.xml").read_text()
LABELLED_CLINICAL = (CONFIGS / "clinical-es-0.2.0.xml").read_text()
TUMOUR = "MORFOLOGIA_NEOPLASIA"
ONCOLOGY = write_config([TUMOUR], codes=True, code_system="ICD-O", attributes={"Assertion": ["Negated", "Speculated"]})


def item(id_, type_, tag, **value):
    return {"id": id_, "type": type_, "from_name": tag, "to_name": "text", "value": value}


def region(id_, start, end, *labels, quote=None):
    quoted = {} if quote is None else {"text": quote}
    return item(id_, "labels", "label", start=start, end=end, labels=list(labels or ["ENTITY"]), **quoted)


def arc(source, target, *labels, direction="right"):
    named = {"labels": list(labels)} if labels else {}
    return {"type": "relation", "from_id": source, "to_id": target, "direction": direction, **named}


def in_full(document):
    """What two documents must share to be the same, attributes and codes included."""
    return {mention: mention.all_attributes for mention in document.mentions}, set(document.relations)
