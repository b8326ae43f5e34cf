"""Configs old, new and written by hand, in the real editor with a real backend, with the script and without it."""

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
from editor import expect
from results import CONFIGS, FORMER_CHEMISTRY, FORMER_ONCOLOGY, LABELLED_ONCOLOGY, ONCOLOGY, TUMOUR, item
from samples import CHEMISTRY, marked, procedures
from servers import suggested_tasks, wait_for

pytestmark = pytest.mark.studio


def ann_of(run, project, folder):
    run("export", project, "--out", folder, "--include-unsettled")
    return [line.split("\t", 1)[1] for line in (folder / "a.ann").read_text().splitlines()]


def test_without_the_script_doubt_and_assertions_are_seen_and_can_be_corrected(stock, task_of):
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
    stock.open(*task_of(xml, suggested))
    page, [on_women, on_fever, on_cough] = stock.page, stock.regions.all()
    expect(on_fever).to_have_css("text-decoration-line", "line-through")
    expect(on_cough).to_have_css("outline-style", "dashed")
    expect(on_women).to_have_css("outline-style", "none")
    page.keyboard.press("Alt+.")
    expect(page.get_by_text("Doubtful: its words or its label (51% sure).")).to_be_in_viewport(ratio=1)
    page.keyboard.press("s")
    expect(on_cough).to_have_css("text-decoration-style", "wavy")
    stock.resize("doubt1", "right", len(document.text) - 1)
    stock.select(negated := "m2--looks-struck")
    expect(page.get_by_role("checkbox", name="Negated")).to_be_checked()
    page.keyboard.press("n")
    expect(on_fever).to_have_css("text-decoration-line", "none")
    stock.select("m1")
    page.get_by_role("checkbox", name="Patient").click()
    stock.reverse_arc("m1", negated)
    corrected, faults = read_result(stock.submit()["result"], document.text, read_config(xml))
    assert not faults and [(corrected.text_of(m), m.attributes) for m in corrected.mentions] == [
        ("Mujeres", {"Experiencer": "Patient"}),
        ("fiebre", {}),
        ("tos seca", {"Assertion": "Speculated"}),
    ]
    assert [(arc.source, arc.target) for arc in corrected.relations] == [(fever, women)]


def test_without_the_script_a_config_of_the_last_release_is_read_as_it_was_meant(stock, task_of, run, tmp_path):
    project, task = task_of(LABELLED_ONCOLOGY, marked(f"Sin [linfoma|{TUMOUR}|a|9590/3]. Hay un melanoma."))
    stock.open(project, task)
    stock.pick_code("m1", "hodgkin", "9650/3")
    stock.select("m1")
    stock.page.keyboard.press("n")
    stock.page.keyboard.press("1")
    stock.drag(20, 28)
    stock.submit()
    run("connect", project)
    assert ann_of(run, project, tmp_path / "gold") == [
        f"{TUMOUR} 4 11\tlinfoma",
        "AnnotatorNotes T1\t9650/3",
        "Assertion T1 Negated",
        f"{TUMOUR} 20 28\tmelanoma",
    ]


def test_a_project_of_the_last_release_works_with_the_script_before_and_after_it_is_moved_over(
    studio, editor, task_of, run, tmp_path
):
    document = marked(f"Sin [linfoma|{TUMOUR}|a|9590/3]. Hay un bulto. Quizá [sarcoma|{TUMOUR}|b|8800/3].")
    project, task = task_of(LABELLED_ONCOLOGY, document, "annotations")
    [annotation] = studio.tasks(project)[0]["annotations"]
    picked = item("m1", "taxonomy", "code-search", start=4, end=11, taxonomy=[["9650/3"]])
    studio.api.call("PATCH", f"/api/annotations/{annotation['id']}/", {"result": [*annotation["result"], picked]})
    run("connect", project)
    editor.open(project, task)
    expect(editor.tag("m1").locator(".arcloop-code")).to_have_text("9650/3")
    editor.select("m1")
    for key in "sn1":  # the second replaces the first, and the third is for the next mention
        editor.page.keyboard.press(key)
    editor.drag(20, 25)
    editor.select("m2")
    editor.page.keyboard.press("n")
    labels = [item["value"]["labels"] for item in editor.submit()["result"] if item["type"] == "labels"]
    assert labels == [[TUMOUR, "Negated"], [TUMOUR, "Negated"], [TUMOUR]]
    before = ann_of(run, project, tmp_path / "before")

    former = (CONFIGS / "oncology-es-0.2.0.html").read_text()
    studio.api.call("PATCH", f"/api/projects/{project}/", {"expert_instruction": f"{former}<p>Ask Eva.</p>"})
    assert "has the new config" in run("reconfigure", project).out
    assert "Ask Eva." in studio.api.project(project)["expert_instruction"]
    studio.api.call("PATCH", f"/api/projects/{project}/", {"expert_instruction": former})
    assert "up to date" in run("reconfigure", project).out
    assert "Pulse ?" in studio.api.project(project)["expert_instruction"]
    xml = studio.api.project(project)["label_config"]
    studio.api.call("POST", f"/api/projects/{project}/validate/", {"label_config": xml})  # as its settings page does
    assert ann_of(run, project, tmp_path / "after") == before
    editor.open(project, task)
    expect(editor.page.locator(".lsf-label:visible")).to_have_count(1)
    expect(editor.regions.first).to_have_css("text-decoration-line", "line-through")
    editor.select("m2")
    editor.page.keyboard.press("s")
    editor.submit()
    assert set(ann_of(run, project, tmp_path / "edited")) ^ set(before) == {
        "Assertion T3 Negated",
        "Assertion T3 Speculated",
    }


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
    expect(editor.page.locator(".lsf-richtext").last.locator(".arcloop-code")).to_have_text("8140/3")
    editor.submit()
    run("export", project, "--out", tmp_path / "gold", "--include-unsettled", "--strict")
    assert "27 41\tAdenocarcinoma\n#1\tAnnotatorNotes T1\t8140/3" in (tmp_path / "gold/a.ann").read_text()


def test_a_project_of_the_first_release_takes_up_the_new_config_and_loses_nothing(
    studio, editor, task_of, run, cli, tmp_path
):
    words = " ".join(f"[word{n}|ENTITY|{n}]" for n in range(8))
    document = marked(words, [("CONTAINED", "1", "0"), ("COREFERENCE", "2", "1")])
    project, task = task_of(FORMER_CHEMISTRY, document, "annotations")
    run("connect", project)
    run("export", project, "--out", tmp_path / "before")
    assert 'value="contains"' in run("reconfigure", project, "--dry-run").out
    assert "contains" not in studio.api.project(project)["label_config"]
    assert "has the new config" in cli("reconfigure", "--project", project).out
    assert "up to date" in run("reconfigure", project).out
    run("export", project, "--out", tmp_path / "after", "--strict")
    assert (tmp_path / "after/a.ann").read_text() == (tmp_path / "before/a.ann").read_text()

    editor.open(project, task)
    for number, name in enumerate(CHEMISTRY_PALETTE.arcs, 3):
        editor.link(f"m{number + 1}", f"m{number}")
        editor.name_arc(f"m{number + 1}", f"m{number}", name)
    expect(editor.arc_labels).to_have_count(7)

    def drawn_colours():
        """A label that has just been drawn anew is out of the page, and has none."""
        found = editor.arc_labels.evaluate_all(
            "all => all.map(a => [a.innerText, getComputedStyle(a).backgroundColor])"
        )
        return all(colour for _, colour in found) and dict(found)

    colours = wait_for(drawn_colours, 20)
    assert len(set(colours.values())) == len(CHEMISTRY_PALETTE.arcs) and colours["in"] == colours["contains"]
    config = read_config(studio.api.project(project)["label_config"])
    corrected, faults = read_result(editor.submit()["result"], document.text, config)
    assert not faults and set(document.relations) < set(corrected.relations) and len(corrected.relations) == 7
    editor.page.get_by_role("button", name="Instructions").click()
    expect(editor.page.get_by_text("the equipment that holds it")).to_be_visible()


def test_without_the_script_codes_are_listed_from_the_backend_only_while_the_config_says_so(
    studio, stock, task_of, run, stack, tmp_path
):
    (tmp_path / "terms.tsv").write_text("K1\tsoft lump\nK2\thard lump\n")
    project, task = task_of(FORMER_ONCOLOGY, marked(f"Un [bulto|{TUMOUR}]."), "annotations")
    run("connect", project)
    run("set", project, f"terminology={tmp_path / 'terms.tsv'}")
    run("reconfigure", project, "--backend-url", stack.url)
    [address] = re.findall('apiUrl="(.*?)"', studio.api.project(project)["label_config"])
    stock.open(project, task)
    stock.pick_code("m1", "hard", "K2")
    stock.submit()
    assert stack.http.get(address[:-1] + "x", auth=None).status_code == 404
    run("reconfigure", project)
    assert stack.http.get(address, auth=None).status_code == 404
    assert ann_of(run, project, tmp_path / "gold")[-1] == "AnnotatorNotes T1\tK2"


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
