"""The limits on what is read. Each is well above what users bring, and docs/formats.md lists them."""

import io
import zipfile

from arcloop.errors import FormatError

MB = 1_000_000
MAX_ARCHIVE = 8000 * MB  # all that one archive unpacks to; a weekly bulk file of patents has about 1,000 MB
MAX_MEMBERS = 1_000_000  # files in one archive
MAX_ARCHIVE_DEPTH = 3  # archives inside archives
MAX_UNPACKED = 500 * MB  # a file that is read whole
MAX_LINE = 200 * MB  # of a file that is read line by line
MAX_CONLL = 200 * MB  # its short lines take many times their size in memory
MAX_MARKUP = 64 * MB  # one XML or HTML document, or the text of a Word file
MAX_ELEMENTS = 3_000_000  # in one of those
MAX_DEPTH = 256  # of elements inside elements; libxml2 sets it
MAX_WORKBOOK = 300 * MB  # unpacked
MAX_CELLS = 20_000_000
MAX_ROWS = 1_048_576  # of a sheet, as in Excel
MAX_PAGES = 5000
MAX_RATIO = 400  # text packs about 5 to 1; only a file made to fill the memory packs this well
_ANY_RATIO_BELOW = 20 * MB


def require_size(place: str, size: int, limit: int, packed_size: int | None = None) -> None:
    """Refuse a file of more than `limit` bytes, and a large one that unpacks to MAX_RATIO times its `packed_size`."""
    if size > limit:
        verb = "is" if packed_size is None else "unpacks to"
        raise FormatError(f"{place}: it {verb} more than {limit // MB:,} MB, which is the limit. Split it.")
    if packed_size is not None and size > max(_ANY_RATIO_BELOW, MAX_RATIO * packed_size):
        raise FormatError(f"{place}: it unpacks to more than {MAX_RATIO} times its size, which is the limit.")


def require_small_office_file(data: bytes, place: str, limit: int) -> None:
    """Refuse a Word or Excel file, which is a zip, if it is damaged or its XML unpacks to more than `limit`."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError(f"{place}: it has a password, or is in Office's old format. Save a plain .docx or .xlsx.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise FormatError(f"{place}: it is not a Word or Excel file, or is cut short.") from error
    require_size(place, sum(part.file_size for part in parts), MAX_UNPACKED, len(data))
    require_size(place, sum(part.file_size for part in parts if "/media/" not in part.filename), limit, len(data))
