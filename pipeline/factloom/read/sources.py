"""Named sources: which one a path belongs to, and which files it holds."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from factloom.errors import NotFoundError, UsageError
from factloom.settings import SourceOptions
from factloom.text.encoding import storable

_NAMED = re.compile(r"([^/\\=]+)=(.+)")


class Source(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    path: str
    is_file: bool
    options: SourceOptions = SourceOptions()

    def file_id(self, file: str) -> str:
        """`file` is a path below the source, or "" for the source itself."""
        return unicodedata.normalize("NFC", f"{self.name}/{file}" if file else self.name)

    def locate(self, file: str) -> Path:
        return Path(self.path, file)

    def relative(self, path: Path) -> str:
        return "" if path == Path(self.path) else storable(path.relative_to(self.path).as_posix())


class Target(NamedTuple):
    """A source, or the part of it at or below `part`."""

    source: Source
    part: str = ""

    def covers(self, file: str) -> bool:
        part, file = (unicodedata.normalize("NFC", path) for path in (self.part, file))
        return not part or file == part or file.startswith(f"{part}/")


def find_targets(
    paths: Sequence[str | os.PathLike[str]], known: Mapping[str, Source], given: SourceOptions
) -> list[Target]:
    """What `[NAME=]PATH` arguments refer to. No argument means every source."""
    sources = dict(known)
    # Outer paths go first, so that a path inside another of the same call belongs to it.
    arguments = sorted(map(_split_name, paths), key=lambda argument: len(argument[1].parts))
    targets = [_target(name, path, sources) for name, path in arguments] or list(map(Target, known.values()))
    changes = {name: value for name in SourceOptions.model_fields if (value := getattr(given, name)) is not None}
    return [
        Target(source.model_copy(update={"options": source.options.model_copy(update=changes)}), part)
        for source, part in targets
    ]


def list_files(target: Target, passed_over: Collection[Path], on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """The files to read, in order. Hidden ones are left out, and no link leads out of the source or in a loop."""
    source, top = target.source, target.source.locate(target.part)
    if not top.is_dir():
        if top.exists() and (source.is_file or _is_wanted(target.part, source.options)):
            yield top
        return
    for folder, folders, files in os.walk(top, onerror=on_error):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and Path(folder, name) not in passed_over
            and not _matches(source.relative(Path(folder, name)), source.options.exclude or ())
        )
        for name in sorted(files):
            path = Path(folder, name)
            leaves = path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(source.path)
            is_clutter = name.startswith((".", "~$")) or name in ("Thumbs.db", "desktop.ini")
            if not (is_clutter or leaves or path in passed_over) and _is_wanted(source.relative(path), source.options):
                yield path


def anchored(argument: str, base: Path) -> str:
    """A `[NAME=]PATH` argument with a relative path read from `base`."""
    named = None if (base / argument).exists() else _NAMED.fullmatch(argument)
    return (
        f"{named[1]}={base / Path(named[2]).expanduser()}"
        if named
        else argument and str(base / Path(argument).expanduser())
    )


def _split_name(argument: str | os.PathLike[str]) -> tuple[str | None, Path]:
    text = os.fspath(argument)
    if not text:
        raise UsageError("a path is empty; give a file or a folder")
    named = _NAMED.fullmatch(text) if isinstance(argument, str) and not os.path.lexists(text) else None
    return named[1] if named else None, Path(os.path.realpath(Path(named[2] if named else text).expanduser()))


def _target(name: str | None, path: Path, sources: dict[str, Source]) -> Target:
    owners = [source for source in sources.values() if path.is_relative_to(source.path)]
    if owner := max(owners, key=lambda source: len(source.path), default=None):
        if name not in (None, owner.name):
            raise UsageError(f"{path} already belongs to the source {owner.name!r}; ingest it without {name}=")
        return Target(owner, owner.relative(path))
    if not os.path.lexists(path):
        raise missing_path(path)
    name = unicodedata.normalize("NFC", storable(name or path.name or "root"))
    if name in sources:
        raise UsageError(
            f"a source named {name!r} is already at {sources[name].path}; give this one a name, as in "
            f"NAME={path}, or run `factloom sources move {name} {path}` if it has moved"
        )
    sources[name] = Source(name=name, path=storable(str(path)), is_file=not path.is_dir())
    return Target(sources[name])


def missing_path(path: Path) -> NotFoundError:
    return NotFoundError(f"{path} does not exist; check the path")


def _is_wanted(file: str, options: SourceOptions) -> bool:
    include = [glob for glob in options.include or () if glob]
    return (not include or _matches(file, include)) and not _matches(file, options.exclude or ())


def _matches(file: str, globs: Collection[str]) -> bool:
    """A glob may match the path below the source, the last name in it, or one of the folders above."""
    parts = file.split("/")
    names = [*parts, *("/".join(parts[:count]) for count in range(2, len(parts) + 1))]
    spellings = {form for glob in globs for form in (glob.rstrip("/"), glob.replace("**/", ""))}
    return any(fnmatchcase(name, glob.removeprefix("./")) for glob in spellings for name in names)
