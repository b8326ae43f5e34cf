"""Who may ask: Basic auth, the dashboard's links, and guards against other sites acting through a user's browser."""

import hmac
import re
from urllib.parse import urlsplit

from flask import Request
from werkzeug.exceptions import Forbidden, Unauthorized

from arcloop.system.addresses import is_loopback
from arcloop_backend import sign_in

_READING = ("GET", "HEAD")
_NEW_LINK = "`arcloop dashboard` prints a new link."


class Expired(Forbidden):
    """Not a 401, at which a browser would hide the explanation behind a password prompt."""


def same(given: str, expected: str) -> bool:
    """Compares in a time that tells nothing of the expected value."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _require_secret(request: Request, secret: str) -> None:
    """The user name does not matter; the secret is the password. For the dashboard, a link does as well."""
    if request.authorization and same(request.authorization.password or "", secret):
        return
    if request.url_rule and not request.blueprint:  # Label Studio's routes and /metrics; pages are in blueprints
        raise Unauthorized("This needs Basic auth, with the backend's secret as the password.")
    if sign_in.is_signed_in(request, secret):
        return
    if sign_in.PARAMETER in request.args and request.method in _READING:
        if not sign_in.has_fresh_link(request, secret):
            raise Expired(
                f"This link has expired, or is incomplete. It works for {sign_in.LINK_MINUTES} minutes. {_NEW_LINK}"
            )
    elif sign_in.was_signed_in(request):
        raise Expired(f"Your sign-in has expired. It lasts {sign_in.COOKIE_HOURS} hours. {_NEW_LINK}")
    else:
        raise Unauthorized(f"This needs a link, or the backend's secret as the password. {_NEW_LINK}")


def _require_loopback(request: Request) -> None:
    """The name matters as well as the address: a web page can point a name of its own at 127.0.0.1."""
    name = re.sub(r":\d*$", "", request.host).strip("[]")
    if not (is_loopback(request.remote_addr or "") and is_loopback(name)):
        raise Forbidden("Without a secret, the backend answers only under a loopback address. Set ARCLOOP_SECRET.")


def _is_from_another_site(request: Request) -> bool:
    """Browsers say so in Sec-Fetch-Site. Older ones only name the Origin, and other programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if origin := request.headers.get("Origin"):
        return urlsplit(origin).netloc != request.host
    return False


def admit(request: Request, secret: str | None) -> None:
    """Raise unless the request may go on."""
    if request.method in _READING and (request.path == "/health" or request.endpoint == "dashboard.static"):
        return
    if secret:
        _require_secret(request, secret)
    else:
        _require_loopback(request)
    if request.method not in _READING and _is_from_another_site(request):
        raise Forbidden("Requests from other sites are refused.")
