import pytest

from arcloop.api import load
from arcloop.models.catalogue import STARTERS, starters
from arcloop.scoring.metrics import mention_counts, relation_counts, total
from arcloop_cli.corpora import labelled_documents
from arcloop_labelstudio.config.reader import read_config
from samples import CORPORA, needs_corpora


def test_the_starters_have_cards_and_stay_under_30_megabytes():
    assert all((folder / "README.md").is_file() for folder in starters().values())
    assert sum(path.stat().st_size for path in STARTERS.rglob("*")) < 30_000_000


@pytest.mark.parametrize("name", starters())
def test_the_printed_config_shows_all_that_the_starter_predicts(cli, name):
    config, schema = read_config(cli("config", name).out), load(name).model.schema
    assert (config.names, bool(config.code_tag), config.shows_fragments) == (
        schema.names,
        schema.has_codes,
        schema.discontinuous,
    )


@needs_corpora
@pytest.mark.parametrize(
    ("name", "split", "floors"),
    [
        ("chemistry", "chemu-ref/valid", {mention_counts: 0.915, relation_counts: 0.80}),
        ("oncology-es", "cantemist/dev2", {mention_counts: 0.83}),
    ],
)
def test_accuracy_stays_above_its_floor(name, split, floors):
    if name not in starters():
        pytest.skip(f"the {name} starter's folder has been deleted")
    gold = labelled_documents([CORPORA / split])
    pairs = list(zip(gold, load(name).model.annotate(gold), strict=True))
    assert all(total(count, pairs).f1 >= floor for count, floor in floors.items())
