"""Opening the dashboard by a link, so that nobody has to paste the secret into a browser.

The link's token is signed with the secret, and is soon too old. A browser that brings it gets a cookie for the working
day. Neither reveals the secret, both end when it changes, and both open the dashboard only.
"""

import hashlib
import re
from urllib.parse import urlsplit

from flask import Request, redirect
from itsdangerous import BadSignature, TimestampSigner
from werkzeug.wrappers import Response

from arcloop.settings import Settings

PARAMETER = "token"
LINK_MINUTES, COOKIE_HOURS = 15, 12
_KEPT_DAYS = 30  # the browser keeps the cookie after it has expired, so that a page can say what has happened
_LINK, _COOKIE = "dashboard link", "dashboard cookie"


def _signer(secret: str, purpose: str) -> TimestampSigner:
    return TimestampSigner(secret, salt=purpose, key_derivation="hmac", digest_method=hashlib.sha256)


def _new_token(secret: str, purpose: str) -> str:
    return _signer(secret, purpose).sign("a").decode()  # nothing is signed but the time


def _is_valid(token: str, secret: str, purpose: str, seconds: int) -> bool:
    try:
        _signer(secret, purpose).unsign(token.encode(errors="replace"), max_age=seconds)
    except BadSignature:
        return False
    return True


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between a host's ports, and each port may be another Arcloop."""
    return f"arcloop-{hashlib.sha256(request.host.encode(errors='replace')).hexdigest()[:8]}"


def dashboard_link(backend_url: str, secret: str) -> str:
    """A link that opens the dashboard for the next LINK_MINUTES."""
    return f"{backend_url.rstrip('/')}/?{PARAMETER}={_new_token(secret, _LINK)}"


def has_fresh_link(request: Request, secret: str) -> bool:
    """Whether the request's address carries a link's token that still holds."""
    return _is_valid(request.args.get(PARAMETER, ""), secret, _LINK, 60 * LINK_MINUTES)


def is_signed_in(request: Request, secret: str) -> bool:
    """Whether the browser has opened a link within the last COOKIE_HOURS."""
    return _is_valid(request.cookies.get(_cookie_name(request), ""), secret, _COOKIE, 3600 * COOKIE_HOURS)


def was_signed_in(request: Request) -> bool:
    """Whether the browser has a cookie of ours, however old."""
    return _cookie_name(request) in request.cookies


def _is_https(request: Request, settings: Settings) -> bool:
    """The backend speaks HTTP, so a proxy says this in a header, or else the address that links use does."""
    said = f"{request.headers.get('X-Forwarded-Proto', '')} {request.headers.get('Forwarded', '')}"
    linked = urlsplit(settings.backend_public_url or settings.backend_url)
    is_linked = linked.scheme == "https" and linked.hostname == urlsplit(f"//{request.host}").hostname
    return request.is_secure or is_linked or bool(re.search(r'(^|proto="?)https', said, re.IGNORECASE))


def sign_in(request: Request, settings: Settings) -> Response | None:
    """For an admitted request that came by a link: set the cookie, and take the token out of the address bar."""
    if request.method != "GET" or request.path != "/" or PARAMETER not in request.args:
        return None
    response = redirect(f"{request.script_root}/", 303)
    if (secret := settings.secret) and has_fresh_link(request, secret):
        response.set_cookie(
            _cookie_name(request),
            _new_token(secret, _COOKIE),
            max_age=86_400 * _KEPT_DAYS,
            httponly=True,
            samesite="Lax",
            secure=_is_https(request, settings),
        )
    return response
