"""What an annotator can do with the script, in the real editor with a real backend."""

import json
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import pytest

from arcloop.domains.spanish.palette import PALETTE as CLINICAL_PALETTE
from arcloop.models.catalogue import starters
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.editor.script import TESTED_VERSIONS, script, userscript
from arcloop_labelstudio.results.reader import read_result
from editor import OTHER_HOST, StockEditor, clashes, expect
from results import ONCOLOGY, TUMOUR, in_full
from samples import CHEMISTRY, marked

pytestmark = pytest.mark.studio
CLINICAL = write_config(
    sorted(CLINICAL_PALETTE.labels),
    sorted(CLINICAL_PALETTE.arcs.values()),
    attributes={"Assertion": ["Hypothetical", "Negated|Speculated"]},
)


def seen(editor, xml, result=None):
    document, faults = read_result(result or editor.result(), editor.text(), read_config(xml))
    assert not faults
    return document


def press(editor, *keys):
    for key in keys:
        editor.page.keyboard.press(key)


@pytest.mark.skipif("chemistry" not in starters(), reason="the chemistry starter's folder has been deleted")
def test_arcs_are_drawn_named_turned_joined_undone_and_kept_as_a_draft(studio, editor, task_of, run):
    source = (
        "😀 <b>[Aniline (2 g)|ENTITY|a] and [ethanol|ENTITY|b] were stirred.\n[The mixture|ENTITY|c] was washed with "
        "[brine|ENTITY|d], and [the organic layer|ENTITY|e] gave [the amide|ENTITY|f] as an oil %s, %s."
    )
    document = marked(source % ("(1.1 g)", "[80%|ENTITY|g]"), [("COREFERENCE", "g", "e"), ("CONTAINED", "d", "a")])
    project, task = task_of(CHEMISTRY, document, "annotations")
    run("connect", project)
    editor.open(project, task)
    editor.link("m3", "m1")
    expect(editor.page.locator(".arcloop-menu [aria-checked=true]")).to_contain_text("%")  # so it is the model's
    assert editor.offered() == "rxn" and "labels" not in editor.result()[-1]
    press(editor, "Enter")
    assert editor.result()[-1]["labels"] == ["rxn"]
    while "rxn" not in json.dumps([draft["result"] for draft in studio.api.call("GET", f"/api/tasks/{task}/drafts")]):
        editor.page.wait_for_event("response", lambda response: "/drafts" in response.url)
    editor.undo()
    assert in_full(seen(editor, CHEMISTRY)) == in_full(document)
    press(editor, "ControlOrMeta+Shift+z")

    editor.link("m2", "m5")
    press(editor, "Escape")
    editor.link("m4", "m5")
    press(editor, "Tab", "w")
    editor.delete_arc("m4", "m1")
    press(editor, *["ArrowRight"] * 3, "-", "Enter", "s", *["ArrowRight"] * 2, ".", "r", "Escape")
    start = document.text.index("(1.1 g)")
    editor.add_piece("m6", start, start + 7)
    press(editor, "Escape")
    editor.page.keyboard.down("Shift")
    editor.link("m6", "m7")
    editor.page.keyboard.up("Shift")
    assert clashes(editor.page) == (0, 0)

    editor.page.locator("#Relations-draggable").click()
    expect(editor.page.locator('[data-arcloop-from="The mixture"][data-arcloop-to="rxn → ethanol"]')).to_be_visible()
    editor.page.locator("#Regions-draggable").click()
    arcs = [("REACTION_ASSOCIATED", "c", "a"), ("REACTION_ASSOCIATED", "c", "b"), ("WORK_UP", "e", "d")]
    wanted = marked(source % ("[(1.1 g)|ENTITY|f]", "[80%|ENTITY|f]"), [*arcs, ("COREFERENCE", "f", "e")])
    assert in_full(seen(editor, CHEMISTRY, editor.submit()["result"])) == in_full(wanted)


def test_doubts_are_stepped_through_and_an_assertion_stays_with_its_mention(editor, task_of):
    document = marked("[Mujeres|LIVB|a] sin [fiebre|DISO|b], con [tos|DISO|c] y asma.", [("Experiences", "a", "b")])
    women, fever, cough = document.mentions
    document = replace(document, relations=(replace(document.relations[0], score=0.2),))
    doubted = {mention: replace(mention, score=0.5) for mention in (fever, cough)}
    editor.open(*task_of(CLINICAL, document.with_mentions(doubted)))
    marks, bar = (
        editor.page.locator(".arcloop-drawing > :not(.arcloop-lit) [data-doubt]"),
        editor.page.locator(".arcloop-bar"),
    )
    expect(marks).to_have_count(3)
    press(editor, "Space")
    expect(bar).to_contain_text("its words or its label (50% sure)")
    expect(editor.page.locator(".arcloop-lit .arcloop-name")).to_have_count(1)
    press(editor, "y", "n")
    expect(editor.tag("doubt1")).to_have_attribute("title", "DISO\nNegated")
    expect(editor.regions.nth(1)).to_have_css("text-decoration-line", "line-through")
    press(editor, "s", "1")
    editor.drag(30, 34)
    press(editor, "Space")
    expect(bar).to_contain_text("this arc (20% sure)")
    press(editor, "Enter", "Enter")
    expect(marks).to_have_count(0)
    editor.undo()
    expect(marks).to_have_count(1)
    press(editor, "Escape", "?")
    expect(editor.page.locator(".arcloop-help")).to_contain_text("Hypothetical")
    corrected = seen(editor, CLINICAL, editor.submit()["result"])
    assert corrected.relations == document.relations and corrected.mentions[:3] == (women, fever, cough)
    assert [(m.label, m.attributes) for m in corrected.mentions[1:]] == [
        ("DISO", {"Assertion": "Negated|Speculated"}),
        ("DISO", {}),
        ("PROC", {}),
    ]


@pytest.mark.skipif("oncology-es" not in starters(), reason="the oncology starter's folder has been deleted")
def test_codes_are_searched_from_another_host_name_by_those_who_are_signed_in(
    studio, editor, task_of, run, stack, tmp_path
):
    (tmp_path / "terms.tsv").write_text("8561/0\tAdenolinfoma\tTumor quístico de Warthin\n8720/3\tMelanoma\n")
    document = marked(f"Un [bulto|{TUMOUR}|a|8720/3] y un [nudo|{TUMOUR}|b]. Otro bulto, y otro bulto.")
    guessed = {(first := document.mentions[0]): replace(first, attribute_scores={"code": 0.2})}
    project, task = task_of(ONCOLOGY, document.with_mentions(guessed), "annotations")
    run("connect", project)
    run("set", project, f"terminology={tmp_path / 'terms.tsv'}")
    editor.open(project, task)
    requests = []
    editor.page.on("request", listener := lambda request: requests.append(request))
    chips = editor.page.locator(".arcloop-code")
    expect(chips).to_have_text(["8720/3?"])
    assert editor.type_code("doubt1", "WARTH quistico") == "8561/0"
    editor.select("m2")
    press(editor, "/", *"9999/3", "Enter")
    expect(editor.tag("m2").locator(".arcloop-code[data-fault]")).to_have_text("9999/3")
    editor.draw(25, 30, "1")
    expect(chips).to_have_count(4)
    asked = [request for request in requests if "interactive" in request.url]
    editor.submit()
    editor.wait_until_drawn()
    editor.page.wait_for_load_state("networkidle")
    editor.page.remove_listener("request", listener)
    assert [request for request in requests if "interactive" in request.url] == asked
    assert "is not in the terminology" in run("export", project, "--out", tmp_path / "gold", "--include-unsettled").err
    notes = [line.split()[-1] for line in (tmp_path / "gold/a.ann").open() if line[0] == "#"]
    assert notes == ["8561/0", "9999/3", "8561/0", "8561/0"] and sorted(notes) == sorted(chips.all_text_contents())

    assert {urlsplit(request.url).hostname for request in requests} == {OTHER_HOST}
    assert not any("warth" in request.url.lower() for request in requests)
    assert "warth" not in (stack.logs() + (studio.folder / "log").read_text()).lower()
    stranger = httpx.post(studio.url + urlsplit(asked[0].url).path, json=asked[0].post_data_json, trust_env=False)
    assert stranger.status_code == 401
    assert stack.http.post("/predict", json={}, auth=None).status_code == 401


def test_the_userscript_steps_aside_at_an_error_and_on_an_untested_version(studio, editor, task_of):
    document = marked("[Salt|ENTITY|a] in [the flask|ENTITY|b].", [("CONTAINED", "b", "a")])
    project, task = task_of(CHEMISTRY, document)
    page = editor.page
    with editor.serving(script().replace(json.dumps(TESTED_VERSIONS), '["1.0"]')):
        page.goto(f"{editor.url}/projects/{project}/data?task={task}")
        expect(page.locator(".relations-overlay text")).to_be_visible()
        assert page.evaluate("window.arcloopStarted") and not page.locator("[class*=arcloop]").count()
    with StockEditor.instead_of(editor) as stock:
        stock.open(project, task)
        page.evaluate(userscript(editor.url))
        editor.wait_until_drawn()
        editor.press_on(editor.arc("m2", "m1"))
        store, failing = "Htx.annotationStore.selected.relationStore", "{value() { throw Error('Salt') }}"
        page.evaluate(f"void Object.defineProperty({store}, 'addRelation', {failing})")
        press(editor, "Tab")  # it has deleted the arc by the time that it fails to add the reverse
        expect(stock.arc_labels).to_be_visible()
        [said] = editor.failures()
        assert "Salt" not in said and not page.locator("[class*=arcloop], [data-arcloop-look]").count()
        assert in_full(seen(editor, CHEMISTRY, stock.submit()["result"])) == in_full(document)


def test_the_html_export_has_the_same_lanes_and_runs_none_of_the_text(editor, cli, tmp_path):
    text = "</script><img src=x onerror=alert(1)> sin tumor " + "y más " * 40 + "pero tos"
    (tmp_path / "a.txt").write_text(text)
    far = len(text) - 3
    ann = f"T1\t<i> 0 9\t</script>\nT2\tX 42 47\ttumor\nT3\tX {far} {far + 3}\ttos\nA1\tAssertion T2 Negated\n"
    (tmp_path / "a.ann").write_text(f"{ann}R1\tNear Arg1:T1 Arg2:T2\nR2\tFar Arg1:T2 Arg2:T3\n")
    cli("convert", tmp_path / "a.txt", tmp_path / "out.html")
    page = editor.page.context.new_page()
    page.set_content((tmp_path / "out.html").read_text())
    expect(page.locator(".arcloop-name:not([data-repeat])")).to_have_count(2)
    expect(page.locator("mark").nth(1)).to_have_css("text-decoration-line", "line-through")
    assert clashes(page) == (0, 0) and not page.locator("img, i").count()
    page.close()
