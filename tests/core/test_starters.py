import pytest

from arcloop.api import load
from arcloop.models.catalogue import fitting_starter, starters
from arcloop.scoring.metrics import attribute_counts, code_counts, mention_counts, relation_counts, total
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from samples import CORPORA, marked, needs_corpora


def test_the_starters_have_cards_and_stay_under_30_megabytes():
    assert all((folder / "README.md").is_file() for folder in starters().values())
    assert sum(path.stat().st_size for folder in starters().values() for path in folder.rglob("*")) < 30_000_000


@pytest.mark.parametrize("name", starters())
def test_the_printed_config_shows_all_that_the_starter_predicts(cli, name):
    config, schema = read_config(cli("config", name).out), load(name).suggester.predictor.schema
    assert (config.names, bool(config.code_tag), config.shows_fragments) == (
        schema.names | schema.attribute_names,
        schema.has_codes,
        schema.discontinuous,
    )


@pytest.mark.parametrize(
    ("labels", "arcs", "fits"),
    [
        (["PERSON", "PLACE", "ENTITY"], [], False),
        (["ENTITY"], ["COREFERENCE"], False),
        (["ENTITY", "TEMPERATURE"], ["Work_up"], True),
    ],
)
def test_a_label_that_any_schema_may_have_does_not_choose_a_starter(labels, arcs, fits):
    assert fitting_starter(labels, arcs) == ("chemistry" if fits and "chemistry" in starters() else None)


@needs_corpora
@pytest.mark.parametrize(
    ("name", "split", "floors"),
    [
        ("chemistry", "chemu-ref/valid", {mention_counts: 0.915, relation_counts: 0.80}),
        ("oncology-es", "cantemist/dev2", {mention_counts: 0.83, code_counts: 0.78}),
        ("clinical-es", "ct-ebm-sp/dev", {mention_counts: 0.81, relation_counts: 0.55, attribute_counts: 0.75}),
        ("deid-es", "meddocan/dev", {mention_counts: 0.96}),
    ],
)
def test_accuracy_stays_above_its_floor(name, split, floors):
    if name not in starters():
        pytest.skip(f"the {name} starter's folder has been deleted")
    gold = labelled_documents([CORPORA / split])
    pairs = list(zip(gold, load(name).suggester.annotate(gold), strict=True))
    assert all(total(count, pairs).f1 >= floor for count, floor in floors.items())


needs_oncology = pytest.mark.skipif("oncology-es" not in starters(), reason="the starter's folder has been deleted")


@pytest.fixture(scope="module")
def oncology():
    return load("oncology-es")


@needs_oncology
@pytest.mark.parametrize(
    ("text", "assertions"),
    [
        ("SIN EVIDENCIA DE MALIGNIDAD.", ["Negated"]),
        ("MENINGIOMA GRADO I DE LA OMS.", [None]),
        ("La ecografía no descarta un hepatocarcinoma.", ["Speculated"]),
        ("La ecografía descarta un hepatocarcinoma.", ["Negated"]),
        ("NO PODEMOS EXCLUIR LA PRESENCIA DE UN LINFOMA.", ["Speculated"]),
        ("No se descarta infección, pero no hay metástasis.", ["Negated"]),
        ("Adenocarcinoma de colon, sin metástasis.", [None, "Negated"]),
        ("No se observa atipia ni\nmelanoma", ["Negated"]),
        ("No se observa:\nMelanoma", ["Negated"]),
        ("No se observa invasión vascular\nCarcinoma ductal infiltrante", [None]),
        ("NO SE OBSERVA INVASIÓN VASCULAR NI PERINEURAL\nCARCINOMA DUCTAL INFILTRANTE", [None]),
        ("BIOPSIA DE COLON CON CAMBIOS LEVES Y SIN EVIDENCIA DE\nMALIGNIDAD", ["Negated"]),
        (
            "Colon: sin displasia\nAdenocarcinoma moderadamente diferenciado de recto\nMetástasis en 2 ganglios",
            [None] * 2,
        ),
        ("Ganglio centinela positivo para metástasis.", [None]),
        ("El ganglio centinela contiene una micrometástasis.", [None]),
        ("Bordes quirúrgicos libres de neoplasia.", ["Negated"]),
        ("AUSENCIA DE ATIPIA\nMELANOMA", [None]),
        ("Márgenes libres de lesión\nCarcinoma ductal infiltrante", [None]),
    ],
)
def test_oncology_flags_what_is_ruled_out_or_suspected_in_its_own_line(oncology, text, assertions):
    found = oncology.annotate(text)
    bare = found.annotated(mention.with_attributes({}) for mention in found.mentions)
    for document in (found, *oncology.suggester.predict_attributes([bare])):
        assert [mention.attributes.get("Assertion") for mention in document.mentions] == assertions


@needs_oncology
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("metástasis pulmonares de sarcoma", "8800/6"),
        ("metástasis pulmonares", "8000/6"),
        ("ADENOCARCINOMA DE PROSTATA GLEASON 7 (3+4)", "8140/32"),
    ],
)
def test_a_metastasis_keeps_its_tumours_cell_type_and_a_primary_is_no_metastasis(oncology, text, code):
    [found] = oncology.suggester.predict_attributes([marked(f"[{text}|MORFOLOGIA_NEOPLASIA]")])
    assert found.mentions[0].code == code
