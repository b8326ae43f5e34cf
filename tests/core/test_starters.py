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
        schema.names | set(schema.suggested_attributes),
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
        ("clinical-es", "ct-ebm-sp/dev", {mention_counts: 0.81, relation_counts: 0.55, attribute_counts: 0.79}),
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
@pytest.mark.parametrize("style", [str.lower, str.capitalize, str.upper])
def test_no_mention_joins_the_lines_of_a_list(oncology, style):
    tumours = ["carcinoma basocelular", "melanoma", "lipoma", "adenocarcinoma", "linfoma folicular"]
    found = oncology.annotate("\n".join(map(style, tumours)))
    assert found.mentions and {found.text_of(mention).lower() for mention in found.mentions} <= set(tumours)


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
