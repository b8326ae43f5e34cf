"""Limiting how many threads pages, downloads and /metrics may hold, so that Label Studio's calls always find one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from flask import Request

from arcloop_backend.protocol import Busy

MAX_PAGES, MAX_DOWNLOADS = 12, 4
_WORKING, _WAIT_SECONDS = 2, 20.0  # pages share one interpreter with /webhook, so only a few are worked on at a time


@contextmanager
def _place_in(places: threading.BoundedSemaphore, seconds: float = 0) -> Iterator[None]:
    if not places.acquire(timeout=seconds):
        raise Busy("The dashboard is busy with other pages or downloads. Try again in a moment.")
    try:
        yield
    finally:
        places.release()


class RequestLimits:
    """A request beyond the limits is refused at once, as waiting would hold a thread too."""

    def __init__(self) -> None:
        self._pages = threading.BoundedSemaphore(MAX_PAGES)
        self._downloads = threading.BoundedSemaphore(MAX_DOWNLOADS)
        self._working = threading.BoundedSemaphore(_WORKING)

    def admit(self, request: Request) -> ExitStack:
        """Take the places that this request needs, or raise Busy. Closing the result gives them back."""
        with ExitStack() as held:
            if request.endpoint in ("dashboard.gold", "dashboard.model"):
                held.enter_context(_place_in(self._downloads))
            elif request.endpoint == "metrics" or (request.blueprint and request.endpoint != "dashboard.static"):
                held.enter_context(_place_in(self._pages))
                if request.method != "POST":  # a form may be waiting for Label Studio, which costs us nothing
                    held.enter_context(_place_in(self._working, _WAIT_SECONDS))
            return held.pop_all()
