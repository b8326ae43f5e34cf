"""Configs that Arcloop did not write: several texts, several groups of labels, and boxes with other names."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.document import FLAG, Document, Mention, Span
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.texts import is_address
from arcloop_labelstudio.config.upgrade import Codes, upgraded
from arcloop_labelstudio.results.live import LiveSuggestions
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_labelstudio.tasks import write_task
from results import arc, item, region


def marked_text(name, labels=("X",), box="code"):
    offered = "".join(f'<Label value="{label}"/>' for label in labels)
    return (
        f'<Labels name="on-{name}" toName="{name}">{offered}</Labels><Text name="{name}" value="${name}"/>'
        f'<TextArea name="{box}-{name}" toName="{name}" perRegion="true"/>'
    )


THREE = f'<View>{"".join(map(marked_text, "abc"))}<Relations><Relation value="near"/></Relations></View>'


def on(text, id_, start, end):
    return region(id_, start, end, "X") | {"from_name": f"on-{text}", "to_name": text}


@given(st.lists(st.text("x \n\u2029😀", max_size=5), min_size=3, max_size=3))
def test_each_region_of_several_texts_is_read_and_written_back_on_its_own_text(texts):
    config, data = read_config(THREE), dict(zip("abc", texts, strict=True))
    result = [on(name, name, text.index("x"), text.index("x") + 1) for name, text in data.items() if "x" in text]
    document, faults = read_result(result, config.text_of(data), config)
    assert not faults and [document.text_of(mention) for mention in document.mentions] == ["x"] * len(result)
    written = write_result(document, config)
    places = [[(i["from_name"], i["to_name"], i["value"]["start"]) for i in items] for items in (result, written)]
    assert places[0] == places[1]
    assert config.text_of(write_task(document, config, gold=True)["data"]) == document.text


@pytest.mark.parametrize("has_config", [True, False])
def test_mentions_codes_and_arcs_of_several_texts_survive_a_conversion(cli, tmp_path, has_config):
    code = item("2", "textarea", "code-c", start=4, end=7, text=["K1"]) | {"to_name": "c"}
    result = [on("a", "1", 0, 3), on("c", "2", 4, 7), code, arc("1", "2", "near")]
    for each, words in zip(result, ("one", "ten"), strict=False):
        each["value"]["text"] = words
    data = {"a": "one two", "b": "", "c": "six ten"}
    (tmp_path / "in.json").write_text(json.dumps([{"data": data, "annotations": [{"result": result}]}]))
    (tmp_path / "c.xml").write_text(THREE)
    flags = ["--strict", *(["--config", tmp_path / "c.xml"] if has_config else [])]
    cli("convert", tmp_path / "in.json", tmp_path / "out.jsonl", *flags)
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert [(m["text"], m.get("code")) for m in record["mentions"]] == [("one", None), ("ten", "K1")]
    assert len(record["relations"]) == 1
    if has_config:
        cli("convert", tmp_path / "out.jsonl", tmp_path / "out.json", *flags)
        [task] = json.loads((tmp_path / "out.json").read_text())
        assert task["data"].items() >= data.items()
        assert [each.get("from_name") for each in task["annotations"][0]["result"]] == ["on-a", "on-c", "code-c", None]


def test_a_tables_columns_fill_the_texts_that_are_called_like_them():
    row = Document(text="the longest", metadata={"a": "first", "c": "last", "ward": "2"}, is_labelled=False)
    data = write_task(row, read_config(THREE), gold=True)["data"]
    assert data == {"name": "", "a": "first", "b": "the longest", "c": "last", "ward": "2"}


def test_a_mention_marked_in_a_later_text_is_coded_and_repeated_in_the_others():
    def coded(document):
        return document.annotated(replace(mention, code="K1") for mention in document.mentions)

    task = {"id": 1, "data": {"a": "a lump", "b": "no lump", "c": ""}}
    answer = LiveSuggestions().answer(task, [on("b", "new", 3, 7)], read_config(THREE), coded)
    assert [(each["from_name"], each["value"]["start"]) for each in answer] == [
        ("on-b", 3),
        ("code-b", 3),
        ("on-a", 2),
        ("code-a", 2),
    ]


def test_an_upgrade_reaches_every_text():
    codes = Codes(url="http://backend.example/codes")
    xml = upgraded(THREE, {"Assertion": ["Negated"], "Side": ["Left"]}, codes)
    texts = read_config(xml).texts
    assert len({text.code_picker for text in texts}) == 3 and upgraded(xml, None, codes) == xml
    assert all(set(text.option_of) == {("Assertion", "Negated"), ("Side", "Left")} for text in texts)


def test_a_label_that_two_groups_offer_remembers_its_group():
    groups = "".join(f'<Labels name="{name}" toName="text"><Label value="Place"/></Labels>' for name in ("from", "to"))
    config = read_config(f'<View>{groups}<Text name="text" value="$text"/></View>')
    result = [region("a", 0, 3, "Place") | {"from_name": "from"}, region("b", 4, 9, "Place") | {"from_name": "to"}]
    document, faults = read_result(result, "Rye Hythe", config)
    assert not faults and [m.attributes for m in document.mentions] == [{"label_group": "from"}, {"label_group": "to"}]
    assert [each["from_name"] for each in write_result(document, config)] == ["from", "to"]
    plain = document.annotated([Mention(label="Place", fragments=(Span(0, 3),))])
    assert [each["from_name"] for each in write_result(plain, config)] == ["from"]


@pytest.mark.parametrize(
    ("box", "is_code_box"),
    [('name="morfologia"', True), ('name="Código"', True), ('name="dx" codeNames="true"', True), ('name="dx"', False)],
)
def test_a_box_gets_its_code_or_a_warning_says_how_to_name_it(cli, tmp_path, box, is_code_box):
    labels = '<Labels name="label" toName="text"><Label value="X"/></Labels><Text name="text" value="$text"/>'
    (tmp_path / "c.xml").write_text(f'<View>{labels}<TextArea {box} toName="text" perRegion="true"/></View>', "utf-8")
    record = {"text": "lump", "mentions": [{"label": "X", "fragments": [[0, 4]], "code": "8140/3"}]}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    ran = cli("convert", tmp_path / "in.jsonl", tmp_path / "out.json", "--config", tmp_path / "c.xml")
    [task] = json.loads((tmp_path / "out.json").read_text())
    assert (len(task["annotations"][0]["result"]), "codeNames" in ran.err) == ((2, False) if is_code_box else (1, True))


def test_the_attributes_of_an_annotation_conf_are_offered(cli, tmp_path):
    (tmp_path / "annotation.conf").write_text(
        "[entities]\nFinding\n[relations]\nENTITY-NESTING Arg1:Finding, Arg2:Finding\n[attributes]\n<SIDE>=Left|Right\n"
        "Negation\tArg:Finding\n#Old\tArg:Finding\nSeverity  Value:Mild|Severe, Arg:<ENTITY>\n"
        "Side Arg:Finding,Value:<SIDE>\n"
    )
    config = read_config(cli("config", tmp_path / "annotation.conf").out)
    assert config.attributes == {"Negation": (FLAG,), "Severity": ("Mild", "Severe"), "Side": ("Left", "Right")}
    assert not config.relation_labels


def test_an_address_is_told_from_a_text_that_begins_with_one():
    addresses = ["s3://bucket/my notes/a.txt", "/data/upload/1/a.txt", " https://a.example/b\n", "azure-blob://c/d"]
    assert all(map(is_address, addresses))
    assert not any(map(is_address, ["https://a.example is down.", "/data/ was full.", "pH 7://", "Rye"]))
