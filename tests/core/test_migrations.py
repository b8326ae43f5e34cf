import json
import tarfile

from arcloop.models.manifest import read_manifest
from arcloop_trainer.training.recipe import Recipe
from samples import ROOT


def test_an_adapter_of_format_2_adapts_the_same_layers(tmp_path):
    with tarfile.open(ROOT / "tests/releases/0.2.0.tar.xz") as archive:
        member = next(member for member in archive if member.name.endswith("models/joint/model.json"))
        stored = json.load(archive.extractfile(member))
    stored["members"][0]["encoder"] = "FacebookAI/xlm-roberta-large"
    stored["about"]["recipe"]["encoders"] = ["FacebookAI/xlm-roberta-large"]
    for own in (stored["members"][0], stored["about"]["recipe"]):
        own["network"] |= {"adapted_layers": 8, "dropped_layers": 6}
    (tmp_path / "model.json").write_text(json.dumps(stored))
    manifest = read_manifest(tmp_path)
    for network in (manifest.members[0].network, Recipe.model_validate(manifest.about["recipe"]).network):
        assert (round(24 * network.adapted_share), round(24 * network.dropped_share)) == (8, 6)
