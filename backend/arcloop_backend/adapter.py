"""Arcloop as a label-studio-ml model, for teams that deploy with that package. Needs the `label-studio-ml` extra."""

import os
import tempfile
from functools import cache
from typing import Any

from flask import Flask, Response, jsonify, request
from label_studio_ml.api import init_app
from label_studio_ml.model import LabelStudioMLBase, LabelStudioMLManager

from arcloop.json_input import parse_json
from arcloop_backend.app import guard, refuse
from arcloop_backend.background import start_background
from arcloop_backend.protocol import Predict
from arcloop_backend.service import Service
from arcloop_labelstudio.payloads import checked


@cache
def _service() -> Service:
    """label-studio-ml makes model objects as it likes, so they share one service per process."""
    service = Service(None, os.environ)
    start_background(service)
    return service


class ArcloopModel(LabelStudioMLBase):  # type: ignore[misc]
    def predict(self, tasks: list[dict[str, Any]], **kwargs: Any) -> list[dict[str, Any]]:
        # Version 1.0.9 keeps one model for all projects and passes neither on, so the request is asked.
        sent = (request.get_json(silent=True) or {}) if request else {}
        own = tasks[0].get("project") if tasks and isinstance(tasks[0], dict) else None
        body = {
            "tasks": tasks,
            "params": sent.get("params"),
            "project": sent.get("project", own),
            "label_config": sent.get("label_config") or self.label_config,
        }
        return list(_service().predict(body)["results"])

    def process_event(
        self, event: str, data: dict[str, Any], job_id: str | None = None, additional_params: Any = None
    ) -> dict[str, str]:
        return _service().take({**data, "action": event})

    def fit(self, *args: Any, **kwargs: Any) -> dict[str, str]:
        """Store the event and let the worker train. Takes `fit(event, data)` and 1.0.9's keywords alike."""
        event, data = args[:2] if args and isinstance(args[0], str) else (kwargs.get("event"), kwargs.get("data"))
        return self.process_event(event, data) if event and data else {"status": "ignored"}


def create_app() -> Flask:
    """label-studio-ml's own app with our model, and with our access control.

    Events go to the model directly: the package would start a process for each and answer before
    it is stored. /setup names the version that predictions carry, or each would be fetched again.
    """
    service = _service()
    app: Flask = init_app(model_class=ArcloopModel, model_dir=tempfile.mkdtemp(prefix="arcloop-"))
    LabelStudioMLManager.fetch()  # else /predict fails until a /setup has made the model object

    @app.before_request
    def before() -> Response | None:
        try:
            guard(service)
            if request.path == "/versions":
                return jsonify(versions=service.versions())
            if request.method != "POST" or request.path not in ("/webhook", "/train", "/setup", "/predict"):
                return None
            body = parse_json(request.get_data())
            if request.path == "/predict":
                checked(Predict, body)  # the package would answer a bad body with a traceback
                return None
            return jsonify(
                {"/webhook": service.take, "/train": service.train, "/setup": service.setup}[request.path](body)
            )
        except Exception as error:
            return refuse(error)

    return app
