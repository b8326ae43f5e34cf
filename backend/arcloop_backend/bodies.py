"""Reading a request's JSON body. A large one is never held whole: its tasks and annotations wait on disk."""

import io
import json
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from arcloop.errors import FormatError
from arcloop.system.json_input import JsonWindow, parse_json
from arcloop_backend.protocol import TooLarge

SMALL = 2**20  # bytes, up to which a body is parsed whole
MAX_PART = 16 * 2**20  # characters of one task, of one annotation, or of all else in a body
LISTS = ("task", "tasks", "annotation", "annotations")  # tasks first: an annotation is read with its task
_PAGE = 200
_one_at_a_time = threading.Lock()  # a part may take twenty times its size in memory


class Spool:
    """A list of JSON values in a temporary file, which goes when the spool does."""

    def __init__(self) -> None:
        self._file, self._length = tempfile.TemporaryFile(), 0  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._length

    def extend(self, values: Iterable[Any]) -> None:
        """Add values. All must be added before any is read."""
        for value in values:
            self._file.write(json.dumps(value).encode() + b"\n")
            self._length += 1

    def lines(self) -> Iterator[bytes]:
        """Each value as JSON, from the first."""
        self._file.seek(0)
        yield from iter(self._file.readline, b"")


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
        return _read_object(JsonWindow(io.TextIOWrapper(stream, "utf-8-sig", newline=""), MAX_PART))


def _read_object(window: JsonWindow) -> dict[str, Any]:
    body: dict[str, Any] = {}
    n_held = 0  # characters of what is not spooled
    if not window.take("{"):
        raise FormatError("top level: expected an object.")
    for _ in window.until("}"):
        key, size = _part(window, "a key")
        if not isinstance(key, str) or not window.take(":"):
            raise window.fault("Expecting a key and ':'")
        n_held += size
        if key in LISTS and window.take("["):
            body[key] = spool = Spool()
            spool.extend(_part(window, f"{key}.{place}")[0] for place in window.until("]"))
            if len(spool) < 2:
                body[key] = next(pages(spool), [])
        else:
            body[key], size = _part(window, "a value")
            n_held += size
        if n_held > MAX_PART:
            raise TooLarge(f"Apart from its lists of tasks and annotations, a body may have {MAX_PART} characters.")
    window.require_end()
    return body


def _part(window: JsonWindow, name: str) -> tuple[Any, int]:
    if found := window.value():
        return found
    raise TooLarge(f"In the body, {name} is over the limit of {MAX_PART} characters.")
