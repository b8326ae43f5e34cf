"""The Flask app: Label Studio's protocol, and the dashboard. Errors are JSON, except for a browser."""

import logging
import time
from typing import Any

from flask import Flask, Response, g, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Redirect

from arcloop.errors import ArcloopError, FormatError, describe
from arcloop.system.invocation import ThisProcess
from arcloop.system.spool import Spool
from arcloop_backend import codes
from arcloop_backend.access import Expired, admit
from arcloop_backend.bodies import as_json, read_body
from arcloop_backend.dashboard.context import is_browser
from arcloop_backend.dashboard.pages import dashboard, error_page
from arcloop_backend.monitoring import Monitor
from arcloop_backend.protocol import TooLarge
from arcloop_backend.request_limits import RequestLimits
from arcloop_backend.service import Service
from arcloop_backend.sign_in import sign_in

log = logging.getLogger(__name__)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refuse(error: Exception, *, as_page: bool = False) -> Response:
    """The answer to a request that failed: JSON, or a page for a person."""
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
    elif isinstance(error, ArcloopError):
        status, message = (
            400 if isinstance(error, FormatError) else 413 if isinstance(error, TooLarge) else 503,
            str(error),
        )
    else:
        status, message = 500, f"The backend failed: {describe(error)}."
    if status >= 500 or isinstance(error, ArcloopError):
        log.warning("%s %s got %s: %s", request.method, request.url_rule, status, message)
    if as_page:
        response = error_page(status, message, is_admitted=status != 401 and not isinstance(error, Expired))
    else:
        response = jsonify(error=ThisProcess.runnable(message))
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Basic realm="Arcloop", charset="UTF-8"'
    return response


def guard(service: Service) -> None:
    """Raise unless the request is allowed and its body is within the limit."""
    admit(request, service.settings.secret)
    if (request.content_length or 0) > (limit := service.settings.max_body_bytes):
        raise TooLarge(f"The body has {request.content_length} bytes; the limit is {limit} (max_body_bytes).")


def create_app(service: Service) -> Flask:
    """The backend's routes and pages, on this service."""
    app, monitor, limits = Flask(__name__, static_folder=None), Monitor(service), RequestLimits()
    app.register_error_handler(Exception, lambda error: refuse(error, as_page=is_browser()))
    app.register_blueprint(dashboard(service))
    app.register_blueprint(codes.code_lists(service))

    def body() -> Any:
        return read_body(request.stream, request.content_length)

    @app.before_request
    def before() -> Redirect | None:
        g.started = time.perf_counter()
        if request.blueprint != codes.BLUEPRINT:  # which has keys of its own
            guard(service)
            g.places = limits.admit(request)
        return sign_in(request, service.settings)

    @app.teardown_request
    def leave(_: BaseException | None) -> None:
        if places := g.pop("places", None):
            places.close()

    @app.after_request
    def after(response: Response) -> Response:
        monitor.observe(str(request.url_rule or "other"), response.status_code, time.perf_counter() - g.started)
        response.headers.extend(_HEADERS)
        return response

    @app.route("/health")
    def health() -> Response:
        return jsonify(status="UP")

    @app.route("/setup", methods=["POST"])
    def setup() -> Response:
        return jsonify(service.setup(body()))

    @app.route("/predict", methods=["POST"])
    def predict() -> Response:
        answer = service.predict(body())
        if isinstance(answer["results"], Spool):
            return Response(as_json(answer), content_type="application/json")
        return jsonify(answer)

    @app.route("/webhook", methods=["POST"])
    def webhook() -> Response:
        return jsonify(service.take(body()))

    @app.route("/train", methods=["POST"])
    def train() -> Response:
        return jsonify(service.train(body()))

    @app.route("/versions", methods=["GET", "POST"])
    def versions() -> Response:
        return jsonify(versions=service.versions())

    @app.route("/metrics")
    def metrics() -> Response:
        return Response(monitor.exposition(), content_type=CONTENT_TYPE_LATEST)

    return app
