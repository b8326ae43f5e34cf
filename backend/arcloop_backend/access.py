"""Who may ask: Basic auth, and guards against other sites acting through a user's browser."""

import hmac
import ipaddress
import re
from urllib.parse import urlsplit

from flask import Request
from werkzeug.exceptions import Forbidden, Unauthorized


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def admit(request: Request, secret: str | None) -> None:
    """Raise unless the request may go on. The user name does not matter; the secret is the password."""
    if request.path == "/health" and request.method in ("GET", "HEAD"):
        return
    if secret:
        if not (request.authorization and same(request.authorization.password or "", secret)):
            raise Unauthorized("This needs Basic auth, with the backend's secret as the password.")
    elif not is_loopback(request.remote_addr or "") or not is_loopback(re.sub(r":\d*$", "", request.host).strip("[]")):
        # The name matters too: a web page can point one of its own at 127.0.0.1, and read what we answer.
        raise Forbidden("Without a secret, the backend answers only under a loopback address. Set ARCLOOP_SECRET.")
    if request.method not in ("GET", "HEAD"):
        site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        if site not in ("same-origin", "none") if site else origin and urlsplit(origin).netloc != request.host:
            raise Forbidden("Requests from other sites are refused.")
