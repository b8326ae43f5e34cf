import re

from arcloop.models.config import NetworkConfig
from arcloop.models.manifest import Decoding
from arcloop_trainer.training.recipe import Distilling, Recipe, Schedule, read_recipe
from samples import ROOT

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")


def test_the_reference_has_every_key_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", PAGE, re.MULTILINE))
    fields = {
        k: v for table in (Recipe, Schedule, NetworkConfig, Distilling, Decoding) for k, v in table.model_fields.items()
    }
    tables = set(re.findall(r"`\[(\w+)\]`", PAGE))
    assert set(listed) | tables == set(fields)
    for key, field in fields.items():
        if isinstance(field.default, bool):
            assert listed[key].strip() == str(field.default).lower()
        elif isinstance(field.default, int | float):
            assert float(listed[key]) == field.default, key


def test_the_references_example_and_the_benchmarks_recipes_are_read(tmp_path):
    (tmp_path / "example.toml").write_text(PAGE.split("```")[1].removeprefix("toml"))
    assert read_recipe(str(tmp_path / "example.toml")).network.hidden_width == 96
    assert all(read_recipe(str(path)).name == path.stem for path in (ROOT / "benchmarks/recipes").rglob("*.toml"))
