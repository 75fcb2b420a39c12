"""Read sources into documents, and keep account of what could not be read."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from factloom.document import Document, jsonable
from factloom.errors import UnreadableError
from factloom.periods import instant
from factloom.read.formats import READER_VERSION, is_slow, read_file
from factloom.read.origins import DownloadError, Origin, list_origins
from factloom.read.parts import BadPart, File, Part
from factloom.read.sources import Source, Target
from factloom.read.worker import Worker
from factloom.records import DocumentRow, digest
from factloom.results import Skipped
from factloom.text.dates import date_in_file_name


class Incoming(NamedTuple):
    """A document as it is now. Its row has no passages or extraction yet."""

    row: DocumentRow
    text: str


class Reading(NamedTuple):
    """All that one file gave. A fault with no place is the whole file's."""

    documents: list[Incoming]
    faults: list[BadPart]


Recall = Callable[[str, str], Reading | None]


@dataclass
class Listing:
    """`unread` holds the ids of files and rows that are there but failed, and so are not gone.

    `incomplete` maps a source to the reason why not all of its files could be listed. `stamped` holds the files
    that were costly to fetch or parse, each with a stamp by which it can be known again.
    """

    targets: list[Target] = field(default_factory=list)
    documents: dict[str, Incoming] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    incomplete: dict[str, str] = field(default_factory=dict)
    stamped: dict[str, tuple[str, Reading]] = field(default_factory=dict)

    def add(self, document: Incoming) -> None:
        if self.documents.setdefault(document.row.id, document) is not document:
            self.skipped.append(Skipped(source=document.row.id, cause=_taken(document.row.id)))


def list_documents(documents: Iterable[Document], *, is_note: bool = False) -> Listing:
    listing = Listing()
    for document in documents:
        part = Part(document.text, document.title, document.date, "given" if document.date else None)
        row, text = _incoming(document.id, None, None, part, document.metadata)
        listing.add(Incoming(row._replace(is_note=is_note), text))
    return listing


def read_targets(
    targets: list[Target],
    sources: Collection[Source],
    passed_over: Collection[Path],
    parse_seconds: float,
    recall: Recall = lambda id, stamp: None,
) -> Listing:
    """`recall` gives what a file with this id and stamp gave before, if that is known."""
    listing = Listing(targets)
    seen: set[tuple[str, str]] = set()
    with closing(Worker(parse_seconds)) as worker:
        for target in targets:
            source = target.source

            def note(cause: str, name: str = source.name) -> None:
                listing.incomplete[name] = cause
                listing.skipped.append(Skipped(source=name, cause=f"{cause}; check that it can be reached and read"))

            inner_sources = {Path(other.path) for other in sources if other.name != source.name}
            for origin in list_origins(target, {*passed_over, *inner_sources}, note):
                if (source.name, origin.file) not in seen:
                    seen.add((source.name, origin.file))
                    _record(listing, source.file_id(origin.file), _read(listing, source, origin, worker, recall))
    return listing


def _read(listing: Listing, source: Source, origin: Origin, worker: Worker, recall: Recall) -> Reading:
    id, options = source.file_id(origin.file), source.options
    file, stamp = File(origin.name, b"", options), None
    try:
        file.data = b"" if origin.version else origin.fetch()
        if version := origin.version or (is_slow(file) and sha256(file.data).hexdigest()):
            modified = origin.modified() if options.date_from in ("mtime", "any") else None
            stamp = digest(version, modified, READER_VERSION, options.model_dump_json(exclude={"include", "exclude"}))
            if known := recall(id, stamp):
                return known
        file.data = origin.fetch() if origin.version else file.data
        reading = _as_documents(source, origin, worker.read(file) if is_slow(file) else read_file(file))
    except UnreadableError as error:
        reading = Reading([], [BadPart("", str(error))])
        # Only a download is worth sparing, and only where trying again would end the same.
        stamp = (
            stamp
            if origin.version and not isinstance(error, DownloadError) and "parse_seconds" not in str(error)
            else None
        )
    listing.warnings += [f"{id}: {warning}" for warning in file.warnings]
    if stamp:
        listing.stamped[id] = stamp, reading
    return reading


def _record(listing: Listing, id: str, reading: Reading) -> None:
    for document in reading.documents:
        listing.add(document)
    for fault in reading.faults:
        listing.unread.add(id if fault.row is None else f"{id}#{fault.row}")
        listing.skipped.append(Skipped(source=f"{id}, {fault.place}" if fault.place else id, cause=fault.cause))


def _as_documents(source: Source, origin: Origin, parts: Sequence[Part | BadPart]) -> Reading:
    file_id, options = source.file_id(origin.file), source.options
    named = date_in_file_name(origin.name)
    modified = origin.modified() if options.date_from in ("mtime", "any") else None
    documents: dict[str, Incoming] = {}
    faults = []
    for part in parts:
        if isinstance(part, BadPart):
            faults.append(part)
            continue
        dates = {
            part.date_source: part.date,
            "file name": named,
            "metadata": part.saved if options.date_from in ("metadata", "any") else None,
            "mtime": instant(modified) if modified else None,
        }
        date_source = next((name for name, date in dates.items() if date), None)
        id = file_id if part.row is None else f"{file_id}#{part.row}"
        dated = part._replace(date=dates[date_source] if date_source else None, date_source=date_source)
        document = _incoming(id, source.name, origin.file, dated, {**(options.meta or {}), **part.metadata})
        if documents.setdefault(id, document) is not document:
            faults.append(BadPart(part.place or "", _taken(id), part.row))
    return Reading(list(documents.values()), faults)


def _taken(id: str) -> str:
    return f"the id {id!r} is taken by an earlier document; give each its own id"


def _incoming(id: str, source: str | None, file: str | None, part: Part, metadata: Mapping[str, Any]) -> Incoming:
    stored = json.dumps(jsonable(metadata), sort_keys=True, ensure_ascii=False)
    row = DocumentRow(id, source, file, part.title, part.date, part.date_source, stored, digest(part.text), "", (), ())
    return Incoming(row._replace(pages=part.pages), part.text)
