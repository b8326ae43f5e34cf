"""What an annotator sees and can do, in the real editor with a real backend."""

import json
import re
from dataclasses import replace

import pytest

from arcloop.domains.chemistry.palette import PALETTE as CHEMISTRY_PALETTE
from arcloop.domains.spanish.palette import PALETTE as CLINICAL_PALETTE
from arcloop.models.catalogue import starters
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import projects, queries
from arcloop_projects.suggesting.naming import send_names
from editor import Editor, expect, local_page
from results import FORMER_CHEMISTRY, FORMER_ONCOLOGY, ONCOLOGY, TUMOUR, in_full
from samples import CHEMISTRY, marked, procedures
from servers import Stack, suggested_tasks, wait_for

pytestmark = pytest.mark.studio


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack"), min_corrections=1000) as started:
        yield started


@pytest.fixture(scope="module")
def editor(studio, chromium):
    with local_page(chromium, viewport={"width": 1280, "height": 800}) as page:
        yield Editor(page, studio.url, studio.password)


@pytest.fixture
def run(cli, stack, studio, monkeypatch):
    """A command on the running backend's home, for one project."""
    for name in ("ARCLOOP_HOME", "ARCLOOP_BACKEND_URL"):
        monkeypatch.setenv(name, stack.environment[name])
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_URL", studio.url)
    monkeypatch.setenv("ARCLOOP_LABEL_STUDIO_TOKEN", studio.token)
    return lambda command, project, *others, **expected: cli(command, "--project", project, *others, **expected)


def annotated_project(studio, config, document):
    """The project, and its one task, which has the document as an annotation."""
    project = studio.new_project(config, [document.text])
    [task] = studio.tasks(project)
    studio.submit(task["id"], write_result(document, read_config(config)))
    return project, task["id"]


def test_doubt_and_attributes_are_seen_without_a_click_and_can_be_corrected(studio, editor):
    attributes = {"Assertion": ["Negated", "Speculated"], "Experiencer": ["Other", "Patient"]}
    xml = write_config(sorted(CLINICAL_PALETTE.labels), sorted(CLINICAL_PALETTE.arcs.values()), attributes=attributes)
    document = marked("[Mujeres|LIVB|a] sin [fiebre|DISO|b] y con [tos|DISO|c] seca.", [("Experiences", "a", "b")])
    women, fever, cough = document.mentions
    suggested = document.with_mentions(
        {
            women: replace(women, attributes={"Experiencer": "Other"}, score=0.99),
            fever: replace(fever, attributes={"Assertion": "Negated"}, score=0.99),
            cough: replace(cough, score=0.51),
        }
    )
    editor.open(*annotated_project(studio, xml, suggested))
    page, [on_women, on_fever, on_cough] = editor.page, editor.regions.all()
    expect(on_fever).to_have_css("text-decoration-line", "line-through")
    expect(on_cough).to_have_css("outline-style", "dashed")
    expect(on_women).to_have_css("outline-style", "none")
    page.keyboard.press("Alt+.")
    expect(page.get_by_text("Doubtful: its words or its label (51% sure).")).to_be_in_viewport(ratio=1)
    expect(page.locator(".lsf-outliner-item__control_type_score").first).to_be_in_viewport(ratio=1)
    page.keyboard.press("s")
    expect(on_cough).to_have_css("text-decoration-style", "wavy")
    editor.resize("doubt1", "right", len(document.text) - 1)
    editor.select("m2")
    page.keyboard.press("n")
    editor.select("m1")
    page.get_by_role("checkbox", name="Patient").click()
    editor.reverse_arc("m1", "m2")
    corrected, faults = read_result(editor.submit()["result"], document.text, read_config(xml))
    assert not faults and [(corrected.text_of(m), m.attributes) for m in corrected.mentions] == [
        ("Mujeres", {"Experiencer": "Patient"}),
        ("fiebre", {}),
        ("tos seca", {"Assertion": "Speculated"}),
    ]
    assert [(arc.source, arc.target) for arc in corrected.relations] == [(fever, women)]


def test_negating_a_mention_and_then_adding_another_gives_both_as_they_were_meant(studio, editor, run, tmp_path):
    document = marked(f"Sin [linfoma|{TUMOUR}]. Hay un melanoma.")
    project = studio.new_project(ONCOLOGY)
    suggestion = {"result": write_result(document, read_config(ONCOLOGY)), "model_version": "v"}
    studio.api.import_tasks(project, [{"data": {"text": document.text, "name": "a"}, "predictions": [suggestion]}])
    editor.open(project, studio.tasks(project)[0]["id"])
    editor.select("m1")
    editor.page.keyboard.press("n")
    editor.page.keyboard.press("1")
    editor.drag(20, 28)
    expect(editor.regions.last).to_have_css("outline-style", "dotted")
    assert [item["value"]["labels"] for item in editor.submit()["result"]] == [["Negated"]] * 2
    run("connect", project)
    assert "still selected" in run("export", project, "--out", tmp_path / "gold").err
    assert (tmp_path / "gold/a.ann").read_text().splitlines() == [
        f"T1\t{TUMOUR} 4 11\tlinfoma",
        "A1\tAssertion T1 Negated",
        f"T2\t{TUMOUR} 20 28\tmelanoma",
    ]


def test_each_text_of_a_task_gets_its_suggestions_and_is_exported(studio, editor, run, tmp_path):
    tags = (
        f'<Labels name="on-{name}" toName="{name}"><Label value="{TUMOUR}"/></Labels>'
        f'<Text name="{name}" value="${name}"/>'
        f'<TextArea name="morfologia-{name}" toName="{name}" perRegion="true" displayMode="region-list"/>'
        for name in ("macro", "diagnostico")
    )
    project = studio.new_project(f"<View>{''.join(tags)}</View>")
    data = {"name": "a", "macro": "Pieza de colon de 12 cm.", "diagnostico": "Adenocarcinoma de colon."}
    studio.api.import_tasks(project, [{"data": data}])
    run("connect", project)
    [task] = suggested_tasks(studio.api, project)
    editor.open(project, task["id"])
    expect(editor.page.locator(".lsf-htx-richtext").last.locator(".htx-highlight")).to_have_text("Adenocarcinoma")
    editor.submit()
    run("export", project, "--out", tmp_path / "gold", "--include-unsettled", "--strict")
    assert "27 41\tAdenocarcinoma\n#1\tAnnotatorNotes T1\t8140/3" in (tmp_path / "gold/a.ann").read_text()


def test_a_project_of_the_last_release_takes_up_the_new_config_and_loses_nothing(studio, editor, run, cli, tmp_path):
    words = " ".join(f"[word{n}|ENTITY|{n}]" for n in range(8))
    document = marked(words, [("CONTAINED", "1", "0"), ("COREFERENCE", "2", "1")])
    project, task = annotated_project(studio, FORMER_CHEMISTRY, document)
    run("connect", project)
    run("export", project, "--out", tmp_path / "before")
    assert 'value="contains"' in run("reconfigure", project, "--dry-run").out
    assert "contains" not in studio.api.project(project)["label_config"]
    assert "has the new config" in cli("reconfigure", "--project", project).out
    assert "up to date" in run("reconfigure", project).out
    run("export", project, "--out", tmp_path / "after", "--strict")
    assert (tmp_path / f"after/task-{task}.ann").read_text() == (tmp_path / f"before/task-{task}.ann").read_text()

    editor.open(project, task)
    for number, name in enumerate(CHEMISTRY_PALETTE.arcs, 3):
        editor.link(f"m{number + 1}", f"m{number}")
        editor.name_arc(f"m{number + 1}", f"m{number}", name)
    expect(editor.arc_labels).to_have_text(["in", "coref", *CHEMISTRY_PALETTE.arcs])
    colours = editor.arc_labels.evaluate_all("all => all.map(text => getComputedStyle(text.previousSibling).fill)")
    assert len(set(colours[2:])) == len(CHEMISTRY_PALETTE.arcs)
    config = read_config(studio.api.project(project)["label_config"])
    corrected, faults = read_result(editor.submit()["result"], document.text, config)
    assert not faults and set(document.relations) < set(corrected.relations) and len(corrected.relations) == 7
    editor.page.get_by_role("button", name="Instructions").click()
    expect(editor.page.get_by_text("the equipment that holds it")).to_be_visible()


@pytest.mark.skipif("oncology-es" not in starters(), reason="the oncology starter's folder has been deleted")
def test_a_marked_mention_is_coded_with_its_repeats_and_a_code_is_found_by_name(studio, editor, run, tmp_path):
    source = f"Un [linfoma|{TUMOUR}|a|9590/3] y un [tumor|{TUMOUR}|b|8000/1]. Un lunar, y otro lunar."
    project, task = annotated_project(studio, ONCOLOGY, marked(source))
    run("connect", project)
    editor.open(project, task)
    editor.row("m1")  # the side panel stays on whichever tab the last test left it
    editor.mark("lunar", "1")
    boxes = editor.page.locator(".lsf-outliner-item").get_by_role("textbox")
    expect(editor.regions).to_have_count(4)
    expect(boxes).to_have_count(4)
    for box in boxes.all()[2:]:
        expect(box).to_have_value(re.compile(r"\d{4}/\d.* – \w"))
    filled = boxes.last.input_value().split()[0]
    editor.pick_code("m2", "hodgkin", "9650/3")
    editor.type_code("m2", "800/1")
    editor.page.mouse.click(700, 20)
    expect(editor.row("m2").get_by_role("textbox")).to_have_css("text-decoration-line", "none")
    editor.pick_code("m1", "hodgkin", "9650/3")
    expect(editor.row("m1").get_by_role("textbox")).to_have_css("text-decoration-line", "line-through")
    editor.submit()
    warned = run("export", project, "--out", tmp_path / "gold").err
    assert f"?task={task}" in warned and "is not an ICD-O code" in warned
    notes = [line.split("\t")[2] for line in (tmp_path / f"gold/task-{task}.ann").open() if line[0] == "#"]
    assert notes == ["9650/3\n", "800/1\n", f"{filled}\n", f"{filled}\n"]


def test_a_long_terminology_is_searched_through_the_backend(studio, editor, run, stack, tmp_path):
    rows = [f"K{number}\tkind number {number} of lump\n" for number in range(2500)]
    (tmp_path / "terms.tsv").write_text("".join(rows))
    document = marked(f"Un [bulto|{TUMOUR}|a] y un [nudo|{TUMOUR}|b|Z9].")
    project, task = annotated_project(studio, FORMER_ONCOLOGY, document)
    run("connect", project)
    run("set", project, f"terminology={tmp_path / 'terms.tsv'}")
    run("reconfigure", project)
    xml = studio.api.project(project)["label_config"]
    assert "apiUrl" in xml
    editor.open(project, task)
    editor.pick_code("m1", "number 2 of", "K2")
    corrected, _ = read_result(editor.submit()["result"], document.text, read_config(xml))
    assert in_full(corrected)[0] == dict(zip(document.mentions, [{"code": "K2"}, {"code": "Z9"}], strict=True))
    assert "is not in the terminology" in run("export", project, "--out", tmp_path / "gold").err
    assert "up to date" in run("reconfigure", project).out
    assert stack.http.get(f"/codes/{project}/{'0' * 32}", auth=None).status_code == 404


def test_a_config_that_cannot_be_served_is_refused_and_shown_by_doctor(studio, run, cli):
    project = studio.new_project(ONCOLOGY)
    run("connect", project)
    dynamic = '<View><Labels name="label" toName="text" value="$options"/><Text name="text" value="$text"/></View>'
    studio.api.call("PATCH", f"/api/projects/{project}/", {"label_config": dynamic})
    assert "labels from each task" in run("connect", project, code=1).err
    assert "labels from each task" in cli("doctor", code=1).out


@pytest.mark.skipif("chemistry" not in starters(), reason="the chemistry starter's folder has been deleted")
def test_arcs_are_named_after_submit_and_the_latest_annotation_stays_the_latest(studio, run, stack, tmp_path):
    [document] = procedures(1)
    document = document.with_mentions({m: None for m in document.mentions if m.label != "ENTITY"})
    named = write_result(document, read_config(CHEMISTRY))
    drawn = [{key: value for key, value in item.items() if key != "labels"} for item in named]
    project = studio.new_project(CHEMISTRY, [document.text, document.text + " "])
    alone, shared = (task["id"] for task in studio.tasks(project))
    run("connect", project)
    colleague = studio.api.call(
        "POST", "/api/users/", {"email": f"namer{project}@example.com", "username": f"namer{project}"}
    )["id"]
    first, older = studio.submit(alone, drawn), studio.submit(shared, drawn)
    studio.submit(shared, named[:1], completed_by=colleague)
    assert "has no label" in run("export", project, "--out", tmp_path / "off").err

    def names_there(annotation):
        found = studio.api.call("GET", f"/api/annotations/{annotation['id']}/")["result"]
        return [item["labels"] for item in found if item.get("labels")]

    run("set", project, "name_arcs=true")
    wait_for(lambda: names_there(first) and names_there(older))
    assert names_there(first) == [item["labels"] for item in named if item["type"] == "relation"]
    run("export", project, "--out", tmp_path / "on", "--strict", "--include-unsettled")
    assert (tmp_path / f"on/task-{alone}.ann").read_text().count("Arg1") == len(document.relations)
    assert (tmp_path / f"on/task-{shared}.ann").read_text().count("\n") == 1
    [source] = json.loads((tmp_path / "on/manifest.json").read_text())["documents"][0]["sources"]
    assert len(source["guessed_arcs"]) == len(document.relations) and source["guessed_by"][0].startswith("chemistry")

    # As if a person had saved in the instant before the names were written.
    path = f"/api/annotations/{first['id']}/"
    ours = studio.api.call("GET", path)["result"]
    with stack.database.read() as db:
        key = projects.find(db, project).key
    run("set", project, "name_arcs=false")
    studio.api.call("PATCH", path, {"result": named[:2]})
    studio.api.call("PATCH", path, {"result": ours})
    with stack.database.read() as db:
        [kept] = queries.annotations_by_task(db, key, [alone])[alone]
    send_names(studio.api, kept)
    assert [item["id"] for item in studio.api.call("GET", path)["result"]] == [item["id"] for item in named[:2]]
