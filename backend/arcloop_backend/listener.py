"""Running the app on waitress."""

import logging
import sys

from waitress.server import create_server

from arcloop.errors import ArcloopError
from arcloop.system.addresses import is_loopback
from arcloop.system.processes import listen
from arcloop_backend.app import create_app
from arcloop_backend.background.threads import start_background
from arcloop_backend.request_limits import MAX_DOWNLOADS, MAX_PAGES
from arcloop_backend.service import MAX_PREDICTING, Service

log = logging.getLogger(__name__)


def serve(service: Service, host: str, port: int) -> None:
    """Returns on KeyboardInterrupt, once the requests under way have had a few seconds to end."""
    if not service.settings.secret and not is_loopback(host):
        raise ArcloopError(
            f"Serving on {host} without a secret is refused. Set ARCLOOP_SECRET, or run `arcloop secret` to make one."
        )
    sys.setswitchinterval(0.001)  # a busy predictor must hand the interpreter to /health and /webhook quickly
    server = create_server(
        create_app(service),
        sockets=[listen(host, port)],
        threads=MAX_PREDICTING + MAX_PAGES + MAX_DOWNLOADS + 16,  # the rest are for events, /setup and /health
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=service.settings.max_body_bytes,  # refused from the header, before any is read
        clear_untrusted_proxy_headers=False,  # all that is taken from them is whether a cookie must be Secure
        ident="arcloop",
    )
    worker = start_background(service)
    log.info(
        "Serving on http://%s:%s, %s.", host, port, "training in a child process" if worker else "with jobs on Redis"
    )
    try:
        server.run()
    finally:
        if worker:
            worker.leave()
        service.database.close()
