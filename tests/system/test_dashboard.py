import io
import zipfile

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import corrections
from editor import expect, local_page
from events import annotated
from samples import GARDEN, garden
from servers import Stack

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_dashboard_shows_the_project_and_its_buttons_work(chromium, tiny_recipe, tmp_path):
    notes = garden(20)
    settings = {
        "recipe": tiny_recipe,
        "secret": "sesame",
        "min_corrections": 999,
        "label_studio_public_url": "http://studio.example",
    }
    login = {"username": "arcloop", "password": "sesame"}
    with Stack(tmp_path, **settings) as stack, local_page(chromium, http_credentials=login) as page:
        stack.http.auth = tuple(login.values())
        for number, note in enumerate(notes, 1):
            stack.post("/webhook", annotated(note, number, at=number, parent_prediction=number))
        data = {"text": notes[0].text, "name": HOSTILE}
        stack.post("/webhook", annotated(notes[0].annotated(notes[0].mentions[:2]), 1, id=99, by=2, at=0, data=data))
        with stack.database.write() as db:
            for number, note in enumerate(notes, 1):
                suggested = write_result(note if number > 5 else note.annotated(note.mentions[:1]), read_config(GARDEN))
                corrections.put_suggestions(db, 1, {number: {"model_version": "x", "result": suggested}})

        page.goto(stack.url)
        page.get_by_role("link", name="Project 1").click()
        expect(page.locator("header").first).to_contain_text("20 of 20 tasks corrected")
        expect(page.locator("#accepted")).to_contain_text("15 of 15")
        expect(page.get_by_role("img", name="Edits per document").locator("circle")).to_have_count(21)
        expect(page.locator("#agreement").get_by_role("link", name=HOSTILE)).to_be_visible()

        page.get_by_role("button", name="Retrain now").click()
        expect(page.locator("#queue")).to_contain_text("Run 1")
        expect(page.locator("#serving")).to_have_text("arcloop-v1", timeout=240_000)  # the page reloads itself
        expect(page.locator("#loop-serving")).to_contain_text("held-out document(s): too few to tell")
        expect(page.locator("#versions")).to_contain_text("too few to tell")
        expect(page.get_by_role("img", name="Held-out F1 by version")).to_have_count(0)
        page.set_viewport_size({"width": 1100, "height": 800})
        page.locator("#accepted td").first.evaluate("cell => cell.textContent = 'REACTION_ASSOCIATED'")
        cards = page.locator(".row section").all()
        assert cards and [card for card in cards if card.evaluate("card => card.scrollWidth > card.clientWidth")] == []
        page.get_by_role("button", name="Roll back to start").click()
        expect(page.locator("#serving")).to_have_text("untrained")

        page.get_by_role("button", name="Check and download").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download gold corpus").click()
        names = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()
        assert sum(name.endswith(".ann") and "unsettled" not in name for name in names) == 19  # one is disputed

        stack.post("/webhook", annotated(notes[1].annotated(notes[1].mentions[:2]), 2, at=50))
        page.get_by_role("link", name="Audit", exact=True).click()
        page.get_by_role("button", name="Audit now").click()
        expect(page.locator("#findings").get_by_role("link", name=notes[1].name, exact=True).first).to_be_visible(
            timeout=240_000
        )
        assert page.blocked == [] and page.locator("img, script").count() == 0
        assert 'arcloop_project_corrected{project="1"} 20.0' in stack.http.get("/metrics").text
