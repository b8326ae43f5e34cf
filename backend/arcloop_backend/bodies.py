"""Reading a request's JSON body. A large one is never held whole: its tasks and annotations wait on disk."""

import json
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import IO, Any

from arcloop.errors import FormatError
from arcloop.problems.records import Json
from arcloop.system.json_input import parse_json
from arcloop.system.json_stream import LIST, OBJECT, JsonStream
from arcloop.system.spool import Spool
from arcloop_backend.protocol import TooLarge

SMALL = 2**20  # bytes, up to which a body is parsed whole
MAX_PART = 16 * 2**20  # bytes of one task, of one annotation, or of all else in a body
LISTS = ("task", "tasks", "annotation", "annotations")  # tasks first: an annotation is read with its task
_PAGE = 200
_one_at_a_time = threading.Lock()  # a part may take twenty times its size in memory


def pages(values: Sequence[Any] | Spool) -> Iterator[Sequence[Any]]:
    """The values in order, few enough at a time to hold in memory."""
    if not isinstance(values, Spool):
        yield from (values[start : start + _PAGE] for start in range(0, len(values), _PAGE))
        return
    page, size = [], 0
    for line in values.lines():
        page.append(json.loads(line))
        size += len(line)
        if len(page) == _PAGE or size > SMALL:
            yield page
            page, size = [], 0
    if page:
        yield page


def apart(body: object) -> tuple[object, dict[str, Spool]]:
    """The body with an empty list in place of each spool, and the spools by their keys."""
    if not isinstance(body, dict):
        return body, {}
    spools = {key: body[key] for key in LISTS if isinstance(body.get(key), Spool)}
    return body | {key: [] for key in spools}, spools


def as_json(answer: dict[str, Any]) -> Iterator[bytes]:
    """An answer whose `results` are a spool, piece by piece."""
    rest = {key: value for key, value in answer.items() if key != "results"}
    yield json.dumps(rest).encode()[:-1] + b', "results": ['
    for place, line in enumerate(answer["results"].lines()):
        yield b"," + line if place else line
    yield b"]}"


def read_body(stream: IO[bytes], length: int | None) -> Any:
    """The body's value. In a large body, each of LISTS that has several items is a `Spool`."""
    if length is None or length <= SMALL:
        return parse_json(stream.read())
    with _one_at_a_time:
        return _LargeBody(stream).read()


class _LargeBody:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._json = stream, JsonStream(self._chunks())
        self._part, self._n_bytes = "the start", 0  # what is being read, and how much has come in since it began

    def _chunks(self) -> Iterator[bytes]:
        size = MAX_PART // 16
        chunk = self._stream.read(size + len(BOM_UTF8)).removeprefix(BOM_UTF8)
        while chunk:
            self._n_bytes += len(chunk)
            yield chunk
            if self._n_bytes > MAX_PART + size:
                raise TooLarge(f"In the body, {self._part} is over the limit of {MAX_PART} bytes.")
            chunk = self._stream.read(size)

    def read(self) -> dict[str, Any]:
        body: dict[str, Any] = {}
        if next(self._json.events, None) != OBJECT:
            raise FormatError("top level: expected an object.")
        self._part = "what is no task or annotation"
        for key in self._json.keys():  # noqa: SIM118
            first = next(self._json.events)
            body[key] = self._spooled(key) if key in LISTS and first == LIST else self._json.value(first, 2)
        if next(self._json.events, None):
            raise Json.TRAILING.error()
        return body

    def _spooled(self, key: str) -> Spool | Sequence[Any]:
        outside, spool = (self._part, self._n_bytes), Spool()
        self._part, self._n_bytes = f"{key}.0", 0
        for item in self._json.items():
            spool.append(item)
            self._part, self._n_bytes = f"{key}.{len(spool)}", 0
        self._part, self._n_bytes = outside
        return spool if len(spool) > 1 else next(pages(spool), [])
