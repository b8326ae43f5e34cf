"""The adapter with label-studio-ml 2, which is in no package index. tests/system/test_installs.py has the real 1.0.9.

The stand-in has version 2's signatures, and like it makes a model object for each request.
"""

import importlib
import json
import sys
from types import SimpleNamespace

import pytest
from flask import Flask, jsonify, request

from arcloop_backend.background import threads
from arcloop_projects.store import projects, queries
from events import annotated, predict_body
from samples import garden

ADAPTER = "arcloop_backend.adapter"


class Base:
    def __init__(self, project_id=None, label_config=None):
        self.project_id, self.label_config = project_id, label_config


def init_app(model_class, basic_auth_user=None, basic_auth_pass=None):
    app = Flask(__name__)

    @app.post("/predict")
    def predict():
        body = request.json
        model = model_class(project_id=body["project"].partition(".")[0], label_config=body["label_config"])
        return jsonify(results=model.predict(body["tasks"], context=body.get("params", {}).pop("context", {})))

    return app


@pytest.fixture
def adapter(monkeypatch, garden_model):
    monkeypatch.setenv("ARCLOOP_MODEL", str(garden_model))
    monkeypatch.setattr(threads, "start_background", lambda service: None)
    monkeypatch.setitem(sys.modules, "label_studio_ml", SimpleNamespace(model=SimpleNamespace(LabelStudioMLBase=Base)))
    monkeypatch.setitem(sys.modules, "label_studio_ml.api", SimpleNamespace(init_app=init_app))
    yield importlib.import_module(ADAPTER)
    del sys.modules[ADAPTER]


def test_version_2_gets_predictions_and_its_events_are_stored(adapter):
    first, second = garden(2)
    client = adapter.create_app().test_client()
    assert "cuts" in json.dumps(client.post("/predict", json=predict_body([first.text])).json["results"])
    assert client.post("/webhook", json=annotated(first, 1)).json == {"status": "stored"}
    event = annotated(second, 2)
    assert adapter.ArcloopModel("1").fit(event.pop("action"), event) == {"status": "stored"}
    with adapter._service().database.read() as db:
        assert queries.count_gold_tasks(db, projects.named(db, "1").key) == 2


def test_without_the_package_the_release_to_install_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "label_studio_ml", None)
    with pytest.raises(ImportError, match=r"needs label-studio-ml 1\.0\.9"):
        importlib.import_module(ADAPTER)
