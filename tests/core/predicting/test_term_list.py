import json

import pytest

from arcloop.codes.reader import read_terminology
from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.neural.folder import load_model
from arcloop.predicting.aids import Standing
from arcloop.predicting.offered import Offered
from arcloop.predicting.suggester import Suggester
from arcloop.problems.terminology import TerminologyProblem
from samples import garden, marked

NOTE = marked(
    "[DOLOR\ntoracico|SIGN] tras [ibuprofeno|DRUG] y [AS|DRUG]; as de ibuprofeno600, [dolor|SIGN]\n\ntorácico."
)
ROWS = [("ibuprofeno", "DRUG"), ("dolor torácico", "SIGN"), ("AS", "DRUG"), ("dolor", "SIGN")]
PATTERNS = [{"label": label, "pattern": phrase} for phrase, label in ROWS]
PATTERNS[1]["pattern"] = [{"lower": "dolor"}, {"ORTH": "torácico"}]


def table(form, header=""):
    return header + "".join(form.format(*row, n=n) + "\r\n" for n, row in enumerate(ROWS))


def suggested(path, content, document=NOTE, **fields):
    path.write_text(content)
    return Suggester(terminology=read_terminology(path), **fields).annotate([Document(text=document.text)])[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table("{},{}", "phrase,label\n")),
        ("a.csv", table("{},{}")),
        ("a.csv", table("{1};{0};;x", "\ufeffMis términos\n\nEtiqueta;Término;Código;Fuente\n")),
        ("a.tsv", table("{}\t{}\t\n", "Term\tEntity type\tCode\n")),
        ("a.csv", table("{n},{0},{1}", "id,text,label\n")),
        ("a.csv", table(",{1},{0}", "code,label,phrase\n")),
        ("patterns.jsonl", "\n\n".join(map(json.dumps, PATTERNS))),
        ("patterns.json", json.dumps(PATTERNS, indent=1)),
    ],
)
def test_a_list_suggests_its_phrases_however_it_is_saved(tmp_path, name, content):
    offered = Offered(mention_labels=("DRUG", "SIGN"), codes=True)
    found = suggested(tmp_path / name, content.replace("SIGN", "Sign"), offered=offered)
    assert found.mentions == NOTE.mentions and not any(mention.code for mention in found.mentions)
    assert read_terminology(tmp_path / name).problems == ()


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("Nombre,Código,Categoría,Otro\nfiebre,R50,SIGNOS,pirexia\ntos,R05,SIGNOS,\nasma,J45,SIGNOS,\n", None),
        ("id,label,description\nR50,fiebre,pirexia\n", None),
        ("id,term,label,other\nR50,fiebre,SIGN,pirexia\n", "SIGN"),
        ("code,label,term,synonyms\nR50,SIGN,fiebre,pirexia\n", "SIGN"),
    ],
)
def test_a_terminology_is_not_taken_for_a_term_list_and_keeps_its_codes_and_synonyms(tmp_path, content, label):
    (tmp_path / "a.csv").write_text(content)
    terminology = read_terminology(tmp_path / "a.csv")
    assert (set(terminology.terms["R50"]), terminology.labels.get("R50")) == ({"fiebre", "pirexia"}, label)


@pytest.mark.parametrize(
    "content", ["phrase,label\nsal,Mg\nmiastenia,MG\n", "code,label,phrase\nA1,Mg,sal\nA2,MG,miastenia\n"]
)
def test_offered_labels_that_only_letter_case_parts_are_kept_apart(tmp_path, content):
    note = marked("[sal|Mg] y [miastenia|MG]")
    found = suggested(tmp_path / "a.csv", content, note, offered=Offered(mention_labels=("Mg", "MG")))
    assert found.mentions == note.mentions


def test_a_phrase_has_its_code_if_there_is_one(tmp_path):
    note = marked("[Cáncer de mama|SIGN|a|C50] y [fiebre|SIGN] en la [mama|PART].")
    found = suggested(
        tmp_path / "a.csv", "phrase,label,code\nmama,PART,\ncáncer de mama,SIGN,C50\nfiebre,SIGN,-\n", note
    )
    assert [(m, m.code) for m in found.mentions] == [(m, m.code) for m in note.mentions]


def test_what_is_no_plain_phrase_is_named_by_its_line_and_left_out(tmp_path):
    odd = [{"label": "A", "pattern": [{"like_num": True}]}, {"pattern": "x"}, {"label": "SIGN", "pattern": "AS"}, 7]
    suggested(tmp_path / "p.jsonl", "\n".join(map(json.dumps, [*PATTERNS, *odd])) + "\n{")
    kinds = [(problem.place.line, problem.kind.name) for problem in read_terminology(tmp_path / "p.jsonl").problems]
    assert kinds == [(5, "NO_PLAIN_PATTERN"), (6, "NO_LABEL"), (7, "TWO_LABELS"), (8, "NO_PATTERN"), (9, "NO_PATTERN")]
    with pytest.raises(FormatError) as raised:
        suggested(tmp_path / "q.jsonl", json.dumps(odd[0]))
    assert raised.value.problem.kind is TerminologyProblem.NO_PLAIN_PATTERN


def test_beside_a_model_it_serves_the_labels_that_the_model_lacks_and_adds_what_it_missed(tmp_path, garden_model):
    model, note, path = load_model(garden_model, "cpu"), garden(2)[1], tmp_path / "a.csv"
    content = f"phrase,label\n{note.text.split()[1]},DAY\nwater,TOOL\n"

    def found(**standing):
        document = suggested(path, content, note, predictor=model, standing=Standing(**standing))
        assert [m.code for m in document.mentions if m.label == "PLANT"] == [m.code for m in note.mentions if m.code]
        return [document.text_of(m) for m in document.mentions if m.label != "PLANT"]

    day, tool = note.text.split()[1], note.text_of(note.relations[0].source)
    assert found() == [day, tool, "water"]
    assert found(held={"TOOL": "terms"}) == [day, "water"] and found(unlisted=["TOOL"]) == [day, tool]
