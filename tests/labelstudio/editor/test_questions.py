from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.codes.codebook import Codebook
from arcloop.codes.reader import read_terminology
from arcloop.errors import FormatError
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.editor.questions import answer
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from results import LABELLED_ONCOLOGY, TUMOUR, item, region
from samples import CHEMISTRY, marked

TERMS = {
    "8561/0": ["Adenolinfoma", "Tumor de Warthin"],
    "8140/3": ["Adenocarcinoma"],
    "8140/6": ["Metástasis de adenocarcinoma"],
    "8500/3": ["Carcinoma ductal infiltrante"],
    "8010/3": ["Carcinoma de tipo no especificado"],
    "8010/9": ["Carcinomatosis"],
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("terms") / "terms.tsv"
    path.write_text("".join(f"{code}\t{term}\n" for code, terms in TERMS.items() for term in terms))
    terminology = read_terminology(path)
    return replace(read_config(LABELLED_ONCOLOGY), codebook=Codebook(terminology.system, terminology))


def ask(config, result=(), text="Un tumor.", name_arcs=list, **question):
    return answer({"result": list(result), "question": question}, {"data": {"text": text}}, config, name_arcs)


def found(config, words):
    return ask(config, about="search", words=words)["found"]


@given(st.sampled_from([(code, term) for code, terms in TERMS.items() for term in terms]), st.randoms())
def test_a_term_is_found_by_the_beginnings_of_its_words_in_any_order_case_or_accents(config, entry, chance):
    words = entry[1].replace("á", chance.choice("aá")).split()
    typed = [chance.choice([str.upper, str.lower])(word[: chance.randint(2, 20)]) for word in words]
    rows = found(config, "  ".join(chance.sample(typed, chance.randint(1, len(typed)))))
    [row] = [row for row in rows if row["code"] == entry[0]]
    result = [region("a", 3, 8, TUMOUR), item("a", "textarea", "code", text=[row["text"]])]
    assert read_result(result, "Un tumor.", config)[0].mentions[0].code == entry[0]


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ("carcinoma", ["8500/3", "8010/3", "8010/9"]),
        ("adenocarcinoma", ["8140/3", "8140/6"]),
        ("M-81406", ["8140/6"]),
        ("8140", ["8140/3", "8140/6"]),
    ],
)
def test_a_whole_code_comes_first_and_then_whole_words_and_short_names(config, words, codes):
    assert [row["code"] for row in found(config, words)] == codes


def test_a_synonym_is_shown_and_what_is_no_code_says_so(config):
    assert [(row["name"], row["synonym"]) for row in found(config, "warthin")] == [tuple(TERMS["8561/0"])]
    assert [(row["text"], row["fault"]) for row in found(config, "9999/3")] == [
        ("9999/3", "This is not in the terminology.")
    ]


def test_a_code_is_read_as_the_export_reads_it(config):
    result = [region(id_ := "m1--looks-struck", 3, 8, TUMOUR), item(id_, "textarea", "code", text=["tumor de warthin"])]
    assert ask(config, result, about="codes")["codes"] == {id_: {"code": "8561/0", "name": "Adenolinfoma", "fault": ""}}


def test_the_model_reads_only_the_stretch_about_an_arcs_start():
    def name_arcs(documents):
        [document] = documents
        assert len(document.text) < 6000 and {document.text_of(mention) for mention in document.mentions} == {"salt"}
        return [replace(document, relations=tuple(replace(a, label="WORK_UP", score=0.5) for a in document.relations))]

    result = [region(f"at{start}", start, start + 4) for start in (0, 50_000, 50_100)]
    names = ask(read_config(CHEMISTRY), result, "salt " * 20_000, name_arcs, about="arcs", source="at50100")["names"]
    assert names == {"at50000": {"name": "workup", "score": 0.5}}


@pytest.mark.parametrize("question", [{}, {"about": "arcs", "source": 3}, {"about": "search", "words": "secreto" * 99}])
def test_an_odd_question_is_refused_without_being_quoted(config, question):
    with pytest.raises(FormatError, match=r"params\.context\.question") as refused:
        ask(config, **question)
    assert "secreto" not in str(refused.value)


def test_arcs_that_differ_only_in_letter_case_keep_their_own_names():
    config = read_config(write_config(["PLANT"], ["Near", "NEAR"]))
    document = marked("A [rose|PLANT|a] by a [fern|PLANT|b].")
    result = write_result(document, config)
    for label in ("Near", "NEAR"):

        def name_arcs(documents, label=label):
            return [d.annotated(d.mentions, [replace(arc, label=label) for arc in d.relations]) for d in documents]

        answered = ask(config, result, document.text, name_arcs, about="arcs", source=result[0]["id"])
        assert config.relation_labels[answered["names"][result[1]["id"]]["name"]] == label
