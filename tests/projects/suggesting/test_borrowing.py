"""Borrowed labels in a project, with the real commands, pages and jobs in this process."""

import re
import shlex
from html import unescape

import pytest

from arcloop.api import load
from arcloop.models.catalogue import starters
from arcloop.models.renaming import Renaming
from arcloop_backend.app import create_app
from arcloop_backend.background.matcher import Matcher
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from samples import garden, marked
from team import Team

pytestmark = pytest.mark.skipif("clinical-es" not in starters(), reason="the starter's folder has been deleted")
SPANISH = write_config(["ENFERMEDAD", "FARMACO"])
NOTES = [
    marked(f"Pacientes con [{disease}|ENFERMEDAD] que reciben [{drug}|FARMACO] durante {n + 2} semanas.")
    for n, (disease, drug) in enumerate(
        [
            ("diabetes", "metformina"),
            ("asma", "salbutamol"),
            ("hipertensión", "enalapril"),
            ("psoriasis", "metotrexato"),
        ]
    )
]
TEXT = [NOTES[-1].text]


def test_labels_are_borrowed_in_the_setting_or_in_the_config_and_their_terms_are_shown(cli, tmp_path):
    team = Team(tmp_path / "home", SPANISH)
    assert "shares no label" in cli("set", "model=clinical-es", code=1).err
    assert "Is ENFERMEDAD meant?" in cli("set", "labels=ENFERMEDA=clinical-es:DISO", code=1).err
    assert team.project.settings == {} and not team.ask(TEXT)[0].mentions
    assert "non-commercial" in cli("set", "labels=ENFERMEDAD=clinical-es:DISO", "model=clinical-es").err
    assert team.ask(TEXT)[0].mentions == NOTES[-1].mentions[:1]
    team.configure(SPANISH.replace('value="FARMACO"', 'value="FARMACO" from="clinical-es:CHEM"'))
    assert team.ask(TEXT)[0].mentions == NOTES[-1].mentions
    shown = cli("status").out
    assert "From clinical-es:CHEM: FARMACO." in shown and "CC BY-NC-SA" in shown
    team.configure(SPANISH.replace('value="FARMACO"', f'value="FARMACO" from="{starters()["clinical-es"]}:CHEM"'))
    assert "which is no starter" in team.status()["errors"][0]


@pytest.mark.parametrize("way", ["click", "command", "auto"])
def test_matches_are_proposed_with_their_terms_and_borrowed_only_once_accepted(cli, tmp_path, way):
    team = Team(tmp_path / "home", SPANISH)
    team.correct(NOTES[:3])
    Matcher(team.service).tick()
    assert not team.ask(TEXT)[0].mentions and team.status()["terms_of_use"] == {}
    if way == "click":
        client = create_app(team.service).test_client()
        section = client.get("/projects/1").text.partition('class="proposal"')[2].partition("</section>")[0]
        form = {name: unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', section)}
        assert "non-commercial" in section and "3 of 3" in section
        assert client.post("/projects/1/borrow", data=form | {"labels": "auto"}).status_code == 409
        assert client.post("/projects/1/borrow", data=form).status_code == 303
    else:
        advice = re.search(r"non-commercial.*\n.*`arcloop (set [^`]*)`", cli("status").out)[1]
        cli(*(shlex.split(advice) if way == "command" else ["set", "labels=auto"]))
    status = team.status()
    assert team.ask(TEXT)[0].mentions == NOTES[-1].mentions and status["proposals"] == []
    assert status["sources"]["ENFERMEDAD"] == "clinical-es:DISO" and list(status["terms_of_use"]) == ["clinical-es"]


def test_a_run_goes_on_from_the_borrowed_weights_and_a_later_loan_makes_a_version_of_its_own(
    cli, tmp_path, garden_model
):
    (tmp_path / "r.toml").write_text(
        "[retraining]\nepochs = 1\nmin_steps = 24\nbatch_words = 300\nlearning_rate = 8e-3\nnew_label_factor = 8\n"
    )
    ours = Renaming(mentions={"PLANT": "GREEN", "TOOL": "STEEL"})
    notes = [
        n.annotated([*ours.document(n).mentions, *marked(f"On [{n.text.split()[1]}|DAY]").mentions])
        for n in garden(13, seed=3)
    ]
    team = Team(tmp_path / "home", write_config(["GREEN", "DAY", "RARE"], fragments=True), recipe=tmp_path / "r.toml")
    cli("set", f"labels=GREEN={garden_model}:PLANT")
    team.correct([note.annotated(m for m in note.mentions if m.label != "STEEL") for note in notes[:12]])
    [version] = team.retrain()
    assert version["promoted"] and team.status()["sources"] == {
        "GREEN": "garden:PLANT",
        "RARE": "memory alone",
        "DAY": "version 1, the project's own model",
    }
    [folder] = team.service.settings.models.glob("project-*/run-*")
    assert set(load(folder).annotate(notes[12].text).mentions) == {m for m in notes[12].mentions if m.label != "STEEL"}
    matcher = Matcher(team.service)
    matcher.tick()
    assert len(team.status()["runs"]) == 1
    team.configure(write_config(["GREEN", "STEEL", "DAY"], fragments=True))
    cli("set", f"labels=GREEN={garden_model}:PLANT,STEEL={garden_model}:TOOL")
    matcher.tick()
    team.work()
    matcher.tick()
    assert team.status()["sources"]["STEEL"] == "garden:TOOL" and len(team.status()["runs"]) == 2


def test_any_tag_of_a_config_may_borrow():
    config = read_config("""<View><Text name="t" value="$text"/>
      <Labels name="l" toName="t" choice="multiple">
        <Label value="Mal grave" alias="m" from="a:B a:C"/><Label value="No" attribute="Certeza" FROM="a:Negated"/>
      </Labels>
      <Relations><Relation value="en" brat="SITIO" from="a:Location_of"/><Relation value="con"/></Relations>
      <Choices name="Estado" toName="t" perRegion="true" from="a:Status"><Choice value="Ya" from="a:Future"/></Choices>
    </View>""")
    assert dict(config.borrowed) == {
        "Mal_grave": "a:B,a:C",
        "Certeza.No": "a:Negated",
        "SITIO": "a:Location_of",
        "Estado": "a:Status",
        "Estado.Ya": "a:Future",
    }
