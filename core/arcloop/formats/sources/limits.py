"""The limits on what is read. Each is well above what users bring, and docs/formats.md lists them."""

from arcloop.problems.files import Limits

MB = 1_000_000
MAX_ARCHIVE = 8000 * MB  # all that one archive unpacks to; a weekly bulk file of patents has about 1,000 MB
MAX_MEMBERS = 1_000_000  # files in one archive
MAX_ARCHIVE_DEPTH = 3  # archives inside archives
MAX_UNPACKED = 500 * MB  # a file that is read whole
MAX_LINE = 200 * MB  # of a file that is read line by line
MAX_CONLL = 200 * MB  # its short lines take many times their size in memory
MAX_MARKUP = 64 * MB  # one XML or HTML document, or the text of a Word file
MAX_ELEMENTS = 3_000_000  # tags in one of those, or lines in an .ann
MAX_VALUES = 10_000_000  # in one JSON record
MAX_DEPTH = 256  # of elements inside elements; libxml2 sets it
MAX_WORKBOOK = 300 * MB  # unpacked
MAX_CELLS = 20_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # of a sheet, as in Excel
MAX_PAGES = 5000
MAX_RATIO = 400  # text packs about 5 to 1; only a file made to fill the memory packs this well
MAX_DENSITY = 10  # parts for each byte on disk; real files have about one
_ANY_RATIO_BELOW, _ANY_DENSITY_BELOW = 20 * MB, 1_000_000


def most_unpacked(packed_size: int) -> int:
    """How many bytes may come out of so many."""
    return max(_ANY_RATIO_BELOW, MAX_RATIO * packed_size)


def require_size(size: int, limit: int, packed_size: int | None = None) -> None:
    """Refuse more than `limit` bytes, and many that are MAX_RATIO times the `packed_size` that they came from."""
    if size > limit:
        raise Limits.SIZE.error(limit=limit // MB)
    if packed_size is not None and size > most_unpacked(packed_size):
        raise Limits.RATIO.error(limit=MAX_RATIO)


def require_count(count: int, limit: int, things: str) -> None:
    """Refuse more than `limit` things."""
    if count > limit:
        raise Limits.COUNT.error(limit=limit, things=things)


def require_sparse(n_parts: int, packed_size: int) -> None:
    """Refuse a small file of very many tags, cells, values or lines: parsed, each takes a hundred bytes or more."""
    if n_parts > max(_ANY_DENSITY_BELOW, MAX_DENSITY * packed_size):
        raise Limits.DENSITY.error(limit=MAX_DENSITY)
