"""Arcloop as a label-studio-ml model, for teams that deploy with that package.

It needs 1.0.9, the newest release, which the `label-studio-ml` extra installs.
"""

import os
import tempfile
from functools import cache
from typing import Any, cast

from flask import Flask, Response, has_request_context, jsonify, request

from arcloop.system.json_input import parse_json
from arcloop_backend import codes
from arcloop_backend.app import guard, refuse
from arcloop_backend.background.threads import start_background
from arcloop_backend.protocol import Predict
from arcloop_backend.service import Service
from arcloop_labelstudio.payloads import checked

try:
    from label_studio_ml.api import init_app
    from label_studio_ml.model import LabelStudioMLBase, LabelStudioMLManager
except ImportError as error:
    raise ImportError(
        f"The adapter needs label-studio-ml 1.0.9: install Arcloop with its `label-studio-ml` extra. ({error})"
    ) from error


@cache
def _service() -> Service:
    """label-studio-ml makes model objects as it likes, so they share one service per process."""
    service = Service(None, os.environ)
    start_background(service)
    return service


class ArcloopModel(LabelStudioMLBase):  # type: ignore[misc]
    """Every object of this class is a view of the same backend, with the settings in the environment."""

    def predict(self, tasks: list[dict[str, Any]], **kwargs: Any) -> list[dict[str, Any]]:
        """A prediction for each task, in order."""
        # The package passes on neither the project nor its config.
        is_asked = has_request_context() and request.path == "/predict"
        sent = parse_json(request.get_data()) if is_asked else {}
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
        """Store one of Label Studio's events. The worker trains when enough have come."""
        return _service().take({**data, "action": event})

    def fit(self, *args: Any, **kwargs: Any) -> dict[str, str]:
        """Store the event and let the worker train."""
        event, data = kwargs.get("event"), kwargs.get("data")
        return self.process_event(event, data) if event and data else {"status": "ignored"}


def _their_app() -> Flask:
    app = init_app(model_class=ArcloopModel, model_dir=tempfile.mkdtemp(prefix="arcloop-"))
    LabelStudioMLManager.fetch()  # else /predict fails until a /setup has made the model object
    return cast(Flask, app)


def create_app() -> Flask:
    """label-studio-ml's own app with our model, and with our access control.

    Events go to the model directly: the package would start a process for each and answer before
    it is stored. /setup names the version that predictions carry, or each would be fetched again.
    """
    service, app = _service(), _their_app()
    app.register_blueprint(codes.code_lists(service))

    @app.before_request
    def before() -> Response | None:
        if request.blueprint == codes.BLUEPRINT:  # which has keys of its own
            return None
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
