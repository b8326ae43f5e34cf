"""Borrowed labels, a term list and a language model, side by side in the real Label Studio."""

import pytest

from arcloop.models.catalogue import starters
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import projects
from chat import MockChat
from servers import Stack, wait_for

pytestmark = pytest.mark.studio
CONFIG = write_config(["ENFERMEDAD", "LUGAR"])
TEXTS = [f"Pacientes con diabetes. Viven en {place}, y van a consulta." for place in ("Lugo", "Soria")]


def marks(studio, project):
    found = studio.api.call("GET", "/api/predictions/", project=project)
    return sorted((item["value"]["text"], *item["value"]["labels"]) for each in found for item in each["result"])


@pytest.mark.skipif("clinical-es" not in starters(), reason="the starter's folder has been deleted")
def test_each_source_reaches_the_annotators_queue_before_anything_is_corrected(studio, tmp_path):
    borrowing = CONFIG.replace('value="ENFERMEDAD"', 'value="ENFERMEDAD" from="clinical-es:DISO"')
    mixed, bare = (studio.new_project(config, TEXTS) for config in (borrowing, CONFIG))
    (tmp_path / "terms.csv").write_text("phrase,label\nconsulta,LUGAR\n")
    with (
        MockChat({"Lugo": "LUGAR", "Pacientes": "ENFERMEDAD"}) as mock,
        Stack(tmp_path, terminology=tmp_path / "terms.csv") as stack,
    ):
        for project in (mixed, bare):
            stack.connect(studio, project)
        usual = [("consulta", "LUGAR")] * 2
        wait_for(lambda: marks(studio, mixed) == [*usual, *[("diabetes", "ENFERMEDAD")] * 2])
        with stack.database.write() as db:
            for project in (mixed, bare):
                projects.update(db, projects.find(db, project).key, settings={"llm_url": mock.url}, refresh_wanted=True)
        wait_for(lambda: marks(studio, mixed) == [("Lugo", "LUGAR"), *usual, *[("diabetes", "ENFERMEDAD")] * 2])
        wait_for(lambda: marks(studio, bare) == [("Lugo", "LUGAR"), *[("Pacientes", "ENFERMEDAD")] * 2, *usual])
        wait_for(lambda: studio.api.project(bare)["model_version"] == stack.status(bare)["model_version"])
        assert sorted(mock.texts) == sorted(TEXTS * 2) and "Lugo" not in stack.logs()
