import re
import shutil

import pytest

from arcloop.api import Document, load
from arcloop.models.catalogue import fitting_starter, starters
from arcloop.models.config import Schema
from arcloop.packs import known
from arcloop_labelstudio.config.instructions import instructions_for
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import config_of_model
from samples import ROOT, garden, write_brat

BOTANY = """
from pathlib import Path

from arcloop.packs.code_system import CodeSystem
from arcloop.packs.lexicon import Lexicon
from arcloop.packs.pack import Pack
from arcloop.packs.palette import Look, Palette


class Herbarium(CodeSystem):
    name = "Herbarium"

    def is_possible(self, code):
        return code.startswith("100")

    def names(self):
        return {"1001/3": ["Rosa"]}


HERE = Path(__file__).parent
PACK = Pack(
    name="botany",
    folder=HERE,
    recognises=lambda texts: all("trimmed" in text for text in texts),
    lexicons=(Lexicon(synonyms={"shears": "secateurs"}),),
    code_system=Herbarium(),
    palettes=(
        Palette(
            name="garden",
            folder=HERE,
            title="Garden",
            marks=frozenset({"PLANT"}),
            labels={"PLANT": Look("#00aa00", "p", "It grows")},
            arcs={"snips": "CUTS"},
        ),
    ),
)
"""


def test_another_domain_costs_one_folder_and_one_line(tmp_path, monkeypatch, cli, tiny_recipe):
    (folder := tmp_path / "botany/instructions").mkdir(parents=True)
    (folder / "garden.html").write_text("<p>Mark each plant.</p>")
    (folder.parent / "pack.py").write_text(BOTANY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(known, "KNOWN", [*known.KNOWN, "botany"])

    (tmp_path / "one.toml").write_text('botany_encoders = ["light"]\n' + tiny_recipe.read_text())
    gold = write_brat(garden(30), tmp_path / "gold")
    cli("train", gold, "--recipe", tmp_path / "one.toml", "--out", tmp_path / "botany/starters/garden")
    assert fitting_starter(["PLANT", "TOOL"], []) == "garden" and len(list(starters()["garden"].glob("member-*"))) == 1

    (tmp_path / "terms.csv").write_text("code,name,label\nT1,Secateurs,TOOL\n")
    annotator = load("garden", terminology=tmp_path / "terms.csv")
    found = annotator.annotate(re.sub("saw|knife", "shears", garden(1, seed=7)[0].text))
    assert {(m.label, m.code) for m in found.mentions} == {("PLANT", None), ("TOOL", "T1")}
    xml = config_of_model(annotator.suggester.predictor.schema)
    assert all(part in xml for part in ('hint="It grows"', 'value="snips"', 'system="Herbarium"'))
    assert "Mark each plant" in instructions_for(read_config(xml))

    monkeypatch.undo()
    shutil.move(tmp_path / "botany/starters/garden", tmp_path / "orphan")
    assert "'botany'" in cli("evaluate", gold, "--model", tmp_path / "orphan", "--include-seen", code=1).err


@pytest.mark.parametrize(
    ("text", "domains"),
    [
        ("La paciente refiere tos y fiebre desde el lunes, sin disnea.", {"spanish"}),
        ("BIOPSIA DE MAMA CON CARCINOMA DUCTAL Y METÁSTASIS EN EL GANGLIO", {"spanish", "oncology"}),
        ("Aniline (2 mmol) was added to the flask.", {"english", "chemistry"}),
        ("The potassium was 4 mmol/L on the ward.", {"english"}),
        ("La patiente se plaint de toux et de fièvre depuis la veille. Il y a une ombre.", set()),
        ("Il paziente con una lesione del polmone è stato operato di recente per il dolore della spalla.", set()),
        ("O doente foi internado por dor no peito, com febre e tosse, para estudo da lesão do pulmão.", set()),
    ],
)
def test_a_model_gets_the_packs_of_its_texts_unless_some_are_named(text, domains):
    assert set(Schema().extended([Document(text=text)]).domains) == domains
    assert Schema().extended([Document(text=text)], ["spanish"]).domains == ("spanish",)


def test_the_rest_of_the_code_knows_no_language_and_no_field():
    particular = re.compile(r"ñ|ICD-?O\b|MORFOLOGIA|CANTEMIST|(?i:\bspanish|oncology|clinical-es|tumou?r|metast)")
    sources = [path for path in ROOT.glob("*/arcloop*/**/*.py") if "domains" not in path.relative_to(ROOT).parts]
    allowed = {"known.py", "migrations.py", "api.py", "rivera.py"}  # they list the packs, show an example or cite
    found = [p.relative_to(ROOT) for p in sources if p.name not in allowed and particular.search(p.read_text("utf-8"))]
    assert len(sources) > 100 and not found
