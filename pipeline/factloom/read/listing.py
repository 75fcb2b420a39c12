"""Read sources into documents, and keep account of what could not be read."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from factloom.document import Document, jsonable
from factloom.errors import UnreadableError
from factloom.periods import instant
from factloom.read.formats import reader_for
from factloom.read.parts import BadPart, Part
from factloom.read.sources import Source, Target, list_files
from factloom.records import DocumentRow, digest
from factloom.results import Skipped
from factloom.text.dates import date_in_file_name


class Incoming(NamedTuple):
    """A document as it is now. Its row has no passages or extraction yet."""

    row: DocumentRow
    text: str


@dataclass
class Listing:
    """`unread` holds the ids of files and rows that are there but failed, and so are not gone.

    `incomplete` maps a source to the reason why not all of its files could be listed.
    """

    targets: list[Target] = field(default_factory=list)
    documents: dict[str, Incoming] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    incomplete: dict[str, str] = field(default_factory=dict)

    def add(self, document: Incoming, origin: str) -> None:
        if self.documents.setdefault(document.row.id, document) is not document:
            cause = f"the id {document.row.id!r} is taken by an earlier document; give each its own id"
            self.skipped.append(Skipped(source=origin, cause=cause))


def list_documents(documents: Iterable[Document]) -> Listing:
    listing = Listing()
    for document in documents:
        part = Part(document.text, document.title, document.date, "given" if document.date else None)
        listing.add(_incoming(document.id, None, None, part, document.metadata), document.id)
    return listing


def read_targets(targets: list[Target], sources: Collection[Source], passed_over: Collection[Path]) -> Listing:
    listing = Listing(targets)
    seen: set[Path] = set()
    for target in targets:
        source = target.source

        def note(error: OSError, source: Source = source) -> None:
            cause = f"{error.filename} cannot be listed: {error.strerror}"
            listing.incomplete[source.name] = cause
            listing.skipped.append(Skipped(source=source.name, cause=f"{cause}; check its permissions"))

        inner_sources = {Path(other.path) for other in sources if other.name != source.name}
        for path in list_files(target, {*passed_over, *inner_sources}, note):
            if path not in seen:
                seen.add(path)
                _read_file(listing, source, path)
    return listing


def _read_file(listing: Listing, source: Source, path: Path) -> None:
    file = source.relative(path)
    file_id = source.file_id(file)
    try:
        reader = reader_for(path)
        if not path.is_file():
            raise UnreadableError("it is a broken link, a pipe or a device; remove it, or leave it out with --exclude")
        parts = list(reader(path.read_bytes(), source.options))
        date, date_source = _date_of_file(path, source)
    except (OSError, UnreadableError) as error:
        cause = f"{error.strerror}; check the file's permissions" if isinstance(error, OSError) else str(error)
        listing.unread.add(file_id)
        listing.skipped.append(Skipped(source=file_id, cause=cause))
        return
    for part in parts:
        id = file_id if part.row is None else f"{file_id}#{part.row}"
        origin = f"{file_id}, line {part.line}" if part.line else file_id
        if isinstance(part, BadPart):
            listing.unread.add(id)
            listing.skipped.append(Skipped(source=origin, cause=part.cause))
        else:
            dated = part if part.date else part._replace(date=date, date_source=date_source)
            listing.add(
                _incoming(id, source.name, file, dated, {**(source.options.meta or {}), **part.metadata}), origin
            )


def _date_of_file(path: Path, source: Source) -> tuple[str | None, str | None]:
    if date := date_in_file_name(path.name):
        return date, "file name"
    if source.options.date_from == "mtime":
        return instant(datetime.fromtimestamp(int(path.stat().st_mtime), UTC)), "mtime"
    return None, None


def _incoming(id: str, source: str | None, file: str | None, part: Part, metadata: Mapping[str, Any]) -> Incoming:
    stored = json.dumps(jsonable(metadata), sort_keys=True, ensure_ascii=False)
    row = DocumentRow(id, source, file, part.title, part.date, part.date_source, stored, digest(part.text), "", (), ())
    return Incoming(row, part.text)
