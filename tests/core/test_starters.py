import pytest

from arcloop.api import load
from arcloop.models.catalogue import fitting_starter, gpu_starters, light_starters, starters
from arcloop.models.encoders import TESTED, pins_of
from arcloop.models.manifest import check_model
from arcloop.models.terms_of_use import terms_of
from arcloop.neural.self_test import CPU_RESULTS
from arcloop.scoring.metrics import attribute_counts, code_counts, mention_counts, relation_counts, total
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from samples import CORPORA, marked, needs_corpora


def test_the_starters_have_cards_and_the_light_ones_stay_under_30_megabytes_and_each_twin_under_25():
    sizes = {name: sum(path.stat().st_size for path in folder.rglob("*")) for name, folder in starters().items()}
    assert all((folder / "README.md").is_file() for folder in starters().values())
    assert sum(map(sizes.get, light_starters())) < 30_000_000 and all(sizes[name] < 25e6 for name in gpu_starters())


@pytest.mark.parametrize("name", gpu_starters())
def test_a_twin_has_its_light_starters_labels_and_terms_and_an_encoder_that_is_pinned(name):
    twin, light = starters()[name], starters()[name.removesuffix("-trf")]
    manifest = check_model(twin)
    assert manifest.labels == check_model(light).labels and terms_of(twin) == terms_of(light)
    assert manifest.about["recipe"]["name"] == "ensemble" and CPU_RESULTS in manifest.checksums
    assert pins_of(twin) and set(pins_of(twin)) <= set(TESTED)


@pytest.mark.parametrize("name", light_starters())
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
        ("clinical-es", "ct-ebm-sp/dev", {mention_counts: 0.82, relation_counts: 0.58, attribute_counts: 0.80}),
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
