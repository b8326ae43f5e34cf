"""Writing documents to the file or folder that a target's name asks for. It appears whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from arcloop.formats.brat.folder import write_folder
from arcloop.formats.known import Format, Writer, writer_for
from arcloop.system.files import new_file, new_folder, require_absent, require_vacant, staging_folder


def require_free(target: Path, formats: Sequence[Format]) -> None:
    """Refuse a target that would overwrite something, before any long work is done for it."""
    if writer_for(target, formats):
        require_absent(target)
    else:
        require_vacant(target)


@contextmanager
def new_output(target: Path, formats: Sequence[Format]) -> Iterator[tuple[Writer, Path]]:
    """Yield the target's writer, and the path to give it. If the block ends well, what it wrote is moved into place.

    Files that are written beside a file, such as X.arcs.csv, are moved with it.
    """
    require_free(target, formats)
    if not (write := writer_for(target, formats)):
        with new_folder(target) as staging:
            yield write_folder, staging
        return
    with staging_folder(target) as folder:
        yield write, folder / target.name
        written = sorted(folder.iterdir(), key=lambda path: path.name == target.name)  # the target comes last
        for path in written:
            require_absent(target.with_name(path.name))
        for path in written:
            with new_file(target.with_name(path.name)) as staging:
                path.replace(staging)
