"""Folders and files that appear whole or not at all, and that only their owner can read. Any of them may hold texts."""

import fcntl
import glob
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from arcloop.errors import ArcloopError

WORK_FOLDER = re.compile(r".*\.arcloop-(?:\w{8}\.partial|resume)")  # the names of those that lie beside an output


def require_absent(target: Path) -> None:
    """Raise if there is a file or a folder of that name."""
    if target.exists():
        raise ArcloopError(f"{target} already exists and is never overwritten. Choose a new name or remove it.")


def require_vacant(target: Path) -> None:
    """Raise unless the target is absent or an empty folder."""
    if not target.is_dir() or any(target.iterdir()):
        require_absent(target)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_abandoned(parent: Path, name: str | None = None) -> None:
    """Remove the staging folders here, all or those for `name`, whose process is gone, as after a power cut."""
    for folder in parent.glob(f"{glob.escape(name) if name else '*'}.arcloop-????????.partial"):
        with suppress(OSError), ExitStack() as held:
            if any(folder.iterdir()):  # an empty one may be about to be locked
                _lock(folder, held)
                shutil.rmtree(folder)


def _lock(folder: Path, held: ExitStack) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _short_name(target: Path) -> str:
    return os.fsencode(target.name)[:200].decode(errors="ignore")  # a name may have 255 bytes


@contextmanager
def resume_folder(target: Path) -> Iterator[Path]:
    """A private folder beside `target`, for what a stopped run goes on from. It stays until a block ends well."""
    target = Path(os.path.abspath(target))
    folder = target.with_name(f"{_short_name(target)}.arcloop-resume")
    target.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    make_private(folder)
    with ExitStack() as held:
        try:
            _lock(folder, held)
        except BlockingIOError as error:
            raise ArcloopError(
                f"Another run is writing {target}. Give each run or shard an --out of its own."
            ) from error
        except OSError:  # some network file systems cannot lock a folder
            pass
        try:
            yield folder
        except BaseException:
            with suppress(OSError):
                folder.rmdir()  # if it is empty
            raise
        shutil.rmtree(folder)


@contextmanager
def staging_folder(target: Path) -> Iterator[Path]:
    """A private folder beside `target`, which is removed when the block ends, or when this process is killed.

    For the second, a shell waits for the end of a pipe from us. Should it be killed too, the folder stays in plain
    sight until the same target is written again.
    """
    target = target.absolute()
    target.parent.mkdir(parents=True, exist_ok=True)
    name = _short_name(target)
    remove_abandoned(target.parent, name)
    folder = target.with_name(f"{name}.arcloop-{uuid.uuid4().hex[:8]}.partial")
    with ExitStack() as held:
        remover = subprocess.Popen(
            ["/bin/sh", "-c", 'read line; rm -rf -- "$0"', folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        held.enter_context(remover)
        held.callback(remover.kill)
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        with suppress(OSError):  # some network file systems cannot lock a folder
            _lock(folder, held)
        yield folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A `staging_folder` among the temporary files, for work that leaves nothing."""
    with staging_folder(Path(tempfile.gettempdir(), "scratch")) as folder:
        yield folder


def _all_below(folder: Path) -> Iterator[Path]:
    """Unlike `Path.rglob`, it does not hold them all in memory."""
    with os.scandir(folder) as entries:
        for entry in entries:
            yield Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from _all_below(Path(entry))


@contextmanager
def new_folder(target: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a folder to fill, and rename it to `target`, which must be absent or empty.

    `durable` also waits for the disk, for folders that a database row will point to.
    """
    require_vacant(target)
    target = target.resolve()
    with staging_folder(target) as staging:
        yield staging
        for path in chain(_all_below(staging), [staging]):
            make_private(path)
            if durable:
                _flush(path)
        staging.rename(target)
    if durable:
        _flush(target.parent)


@contextmanager
def new_file(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write, and move it to `target`."""
    if not overwrite:
        require_absent(target)
    with staging_folder(target) as folder:
        staging = folder / target.name
        staging.touch(mode=0o600)
        yield staging
        make_private(staging)
        _flush(staging)
        staging.replace(target)


def make_private(path: Path) -> None:
    """Leave a file or a folder to its owner alone, where the file system has such a thing."""
    with suppress(PermissionError):
        path.chmod(0o700 if path.is_dir() else 0o600)


def checksum(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
