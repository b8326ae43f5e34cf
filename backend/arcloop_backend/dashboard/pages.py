"""The dashboard as a whole: its forms' token, its templates' filters, and its page for errors."""

import hashlib
import hmac
import secrets
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, request
from jinja2 import pass_context
from markupsafe import Markup
from werkzeug.http import HTTP_STATUS_CODES

from arcloop.system.clock import ago, moment
from arcloop_backend.access import same
from arcloop_backend.dashboard import disputes, downloads, lists, overview, recovery
from arcloop_backend.dashboard.context import PAGE, PageContext, render
from arcloop_backend.dashboard.messages import as_html
from arcloop_backend.service import Service
from arcloop_projects.review.checklist import ONLY_COPY
from arcloop_projects.review.concerns import WORDING


def error_page(status: int, message: str, *, is_admitted: bool = True) -> Response:
    """The error for a person, with a way back if they are let in."""
    number = None if status in (401, 404) else (request.view_args or {}).get("number")
    is_ours = urlsplit(request.referrer or "").netloc == request.host
    back = request.referrer if is_ours and urlsplit(request.referrer)[2:] != urlsplit(request.url)[2:] else None
    title = HTTP_STATUS_CODES.get(status, "Error") if is_admitted else "Not signed in"
    return Response(
        render("error.html", title=title, message=message, number=number, back=back, is_admitted=is_admitted), status
    )


def dashboard(service: Service) -> Blueprint:
    """Every page. Each form must carry the token."""
    pages = Blueprint(
        "dashboard", __name__, template_folder="templates", static_folder="static", static_url_path="/static"
    )
    pages.add_app_template_filter(moment)
    pages.add_app_template_filter(ago)
    own_key = secrets.token_hex()

    @pages.app_template_filter()
    @pass_context  # else Jinja filters a literal once, and every project's page would name the first one's number
    def message(_: object, text: str) -> Markup:
        return as_html(service.settings.home, text)

    @pages.app_template_global()
    def form_token() -> str:
        """Browsers send Basic auth by themselves, so a form must also prove that it came from our page."""
        return hmac.new((service.settings.secret or own_key).encode(), b"dashboard form", hashlib.sha256).hexdigest()

    @pages.before_request
    def check_form() -> None:
        if request.method == "POST" and not same(request.form.get("token", ""), form_token()):
            abort(403, "This form did not come from the dashboard, or the page is out of date. Reload it.")

    @pages.context_processor
    def common() -> dict[str, Any]:
        return {"wording": WORDING, "page_size": PAGE, "studio": service.settings.link_url, "only_copy": ONLY_COPY}

    context = PageContext(service)
    for module in (overview, lists, disputes, downloads, recovery):
        module.add_pages(pages, context)
    return pages
