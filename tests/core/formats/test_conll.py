import pytest

from arcloop.errors import FormatError
from user_files import causes, marks, read

KILN = [("kiln", "TOOL")]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.conll", "# id 7 domain=en\nThe _ _ O\nkiln _ _ B-TOOL\n", KILN),
        ("a.conll", "# text = The kiln O\n1\tThe\tO\n2\tkiln\tS-TOOL\n", KILN),
        ("a.conll", "-DOCSTART- -X- O\nThe -X- _ O\nkiln -X- _ B-Heat source\n", [("kiln", "Heat_source")]),
        ("a.conll", "The\tO\tDT\r\nkiln\tB-TOOL\tNN\r\n", KILN),
        ("a.conll", "The O B-NP\nkiln B-TOOL I-NP\n", KILN),
        ("a.conll", "The O\nkiln TOOL\n", KILN),
        ("a.conll", "The O\nkiln NN B-TOOL\n", KILN),
        ("a.conll", "The DT B-NP O\nkiln B-TOOL\n", KILN),
        ("a.conll", "The O\nkiln B-TOOL 0.98\n", KILN),
        ("a.conll", "The\tO\nkiln\tB-TOOL\tchecked\n", KILN),
        ("a.conll", "The O\nkiln B-TOOL B-ASSET\n", [("kiln", "ASSET"), *KILN]),
        ("train.txt", "The DT B-NP O\nkiln NN I-NP B-TOOL\n", KILN),
        ("train.tsv", "The\tO\nkiln\tB-TOOL\n", KILN),
        ("eng.testa", "O\tThe\nB-TOOL\tkiln\n", KILN),
    ],
)
def test_conll_as_other_tools_write_it(tmp_path, name, content, expected):
    corpus = read(tmp_path, name, content)
    [document] = corpus.documents()
    assert (document.text, marks(document), corpus.problems) == ("The kiln", expected, [])


def test_a_blank_line_ends_a_mention_and_a_hash_can_be_a_word(tmp_path):
    [document] = read(tmp_path, "a.conll", "ASHFORD I-LOC\n\nKent I-LOC\n# O\n#kiln B-TAG\n").documents()
    assert marks(document) == [("ASHFORD", "LOC"), ("Kent", "LOC"), ("#kiln", "TAG")] and " # " in document.text


def test_a_file_that_marks_no_documents_is_divided(tmp_path):
    corpus = read(tmp_path, "a.conll", "Kiln\tO\nAshford\tB-LOC\n\n" * 50)
    assert [len(document.mentions) for document in corpus.documents()] == [20, 20, 10]


def test_a_line_without_a_tag_keeps_its_word(tmp_path):
    corpus = read(tmp_path, "a.conll", "The O\nstray\nkiln B-TOOL\n")
    assert marks(corpus.documents()[0]) == KILN and "a.conll:2: " in causes(corpus)
    assert corpus.documents()[0].text == "The stray kiln"


def test_sentences_may_differ_in_their_columns_and_a_word_with_a_space_is_named(tmp_path):
    corpus = read(tmp_path, "a.conll", "A O\nkiln B-TOOL\nin O\nNew Romney B-LOC\n\nKilns kiln B-TOOL\nfired fire O\n")
    [document] = corpus.documents()
    assert document.text == "A kiln in New Romney\nKilns fired" and len(document.mentions) == 3
    assert [problem.place.line for problem in corpus.problems] == [4]


def test_two_columns_of_tags_need_the_user_to_choose(tmp_path):
    content = "The O O\nkiln B-TOOL B-ASSET\n"
    with pytest.raises(FormatError, match=r"column 2 has TOOL; 3 has ASSET\)\. Choose one with --tag-column"):
        read(tmp_path, "a.conll", content)
    assert marks(read(tmp_path, "a.conll", content, tag_column=2).documents()[0]) == KILN


@pytest.mark.parametrize(
    "text", ["Grupo O\nLinfoma B-difuso de células grandes, con más de doce palabras.\nFin.\n", "Vitamina B\n"]
)
def test_a_report_is_not_taken_for_conll(tmp_path, text):
    [document] = read(tmp_path, "a.txt", text).documents()
    assert (document.text, document.is_labelled) == (text, False)
