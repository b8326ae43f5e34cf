"""Folders and files that appear whole or not at all."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arcloop.errors import ArcloopError


def require_vacant(target: Path) -> None:
    """Raise unless the target is absent or an empty folder."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ArcloopError(f"{target} already exists and is never overwritten. Choose a new name or remove it.")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def new_folder(target: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a folder to fill, and rename it to `target`, which must be absent or empty.

    `durable` also waits for the disk, for folders that a database row will point to.
    """
    require_vacant(target)
    target = target.resolve()
    staging = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    staging.mkdir(parents=True)
    try:
        yield staging
        if durable:
            for path in (*staging.rglob("*"), staging):
                _flush(path)
        staging.rename(target)
        if durable:
            _flush(target.parent)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def new_file(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write, readable by its owner only, and move it to `target`."""
    if not overwrite and target.exists():
        raise ArcloopError(f"{target} already exists and is never overwritten. Choose a new name or remove it.")
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".partial")
    os.close(descriptor)
    try:
        yield Path(name)
        _flush(Path(name))
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)


def checksum(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
