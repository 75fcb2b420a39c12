"""Put an export's files in place whole, and only over an earlier export."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from factloom.errors import StorageError, UsageError
from factloom.store.disk import TEMPORARY_SUFFIX, sync_folder, write_synced

_OPENING_BYTES = 4_096


def opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)


def check_replaceable(paths: Iterable[Path], is_own: Callable[[Path], bool]) -> list[str]:
    """Refuses if any path holds something else. Gives a note if an earlier export is there."""
    try:
        taken = [path for path in paths if path.exists() and not (path.is_file() and path.stat().st_size == 0)]
        for path in taken:
            if not (path.is_file() and is_own(path)):
                raise UsageError(f"{path} is there, and is no earlier export; move it, or give another destination")
    except OSError as error:
        raise StorageError(f"cannot read {error.filename}: {error.strerror}; give another destination") from error
    return [f"replaced the earlier export in {taken[0].parent if taken[1:] else taken[0]}"] if taken else []


def write_all(contents: Mapping[Path, bytes]) -> None:
    """No file takes its name until all are written, so a full disk leaves an earlier export as it was."""
    folder = next(iter(contents)).parent
    drafts: dict[Path, Path] = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            drafts[path] = folder / f".{secrets.token_hex(8)}{TEMPORARY_SUFFIX}"
            write_synced(drafts[path], content)
        for path, draft in drafts.items():
            draft.replace(path)
        sync_folder(folder)
    except OSError as error:
        raise StorageError(
            f"cannot write to {folder}: {error.strerror or error}; give a folder that is writable and has room"
        ) from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
