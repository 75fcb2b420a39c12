"""Writes that survive a power cut, and the operating system's errors in plain words."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from factloom.errors import StorageError

TEMPORARY_SUFFIX = ".tmp"


def write_synced(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    temporary = path.with_name(path.name + TEMPORARY_SUFFIX)
    write_synced(temporary, data) if durable else temporary.write_bytes(data)
    temporary.replace(path)
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "make that folder writable"
        raise StorageError(
            f"cannot write to {folder}: {error.strerror or error}; completed commits stand, so {remedy} and run again"
        ) from error
