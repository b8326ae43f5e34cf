"""A backend without threads or Label Studio, whose corrections come by webhook, for tests of the lead's work."""

import json
import os
import re

from arcloop_backend.app import create_app
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import corrections, projects
from events import annotated
from samples import GARDEN

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
LINKS = "http://studio.example"


class Office:
    """It shares its home with the `cli` fixture."""

    def __init__(self, cli, monkeypatch, **settings):
        for name, value in {"model": "none", "label_studio_public_url": LINKS, **settings}.items():
            monkeypatch.setenv(f"ARCLOOP_{name.upper()}", str(value))
        self.cli, self.service = cli, Service(None, os.environ)
        self.database, self.client = self.service.database, create_app(self.service).test_client()

    def send(self, body):
        response = self.client.post("/webhook", json=body)
        assert response.status_code == 200, response.text

    def submit(self, document, task, *, shown=None, blind=False, **fields):
        """With `shown`, the annotator began from that document."""
        body = annotated(document, task, **({"parent_prediction": task} if shown else {}) | fields)
        self.send(body)
        if shown:
            suggestion = {"model_version": "v1", "result": write_result(shown, read_config(GARDEN)), "blind": blind}
            with self.database.write() as db:
                corrections.put_suggestions(db, self.project.key, {body["annotation"]["id"]: suggestion})

    @property
    def project(self):
        with self.database.read() as db:
            return projects.find(db, 1)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").out)

    def status(self):
        return self.json("status")["projects"][0]

    def page(self, path="", code=200):
        response = self.client.get(f"/projects/1{path}", headers=BROWSER)
        assert response.status_code == code, response.text
        return response.text

    def press(self, action, *, headers=BROWSER, **fields):
        token = re.search(r'name="token" value="(\w+)"', self.page("/erase"))[1]
        return self.client.post(f"/projects/1/{action}", data={"token": token, **fields}, headers=headers)
