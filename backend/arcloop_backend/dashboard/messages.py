"""Showing Arcloop's own messages on a page: the templates' `message` filter."""

from pathlib import Path

from flask import request
from markupsafe import Markup

from arcloop.system.invocation import runnable


def as_html(home: Path, message: str) -> Markup:
    """The escaped message. What it has in backticks is set as code, and commands name this page's project."""
    parts = runnable(message, home=home, project=(request.view_args or {}).get("number")).split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))
