"""Know a file again by its fingerprint, so that it is not downloaded or parsed while it is unchanged."""

import json
from collections.abc import Iterable, Mapping

from factloom.core.records import DocumentRow, FingerprintRow, digest
from factloom.extract.structure.entry import body_of
from factloom.read.listing import Incoming, Reading
from factloom.read.parts import BadPart
from factloom.repository.rows import RowChange
from factloom.repository.tables import Repository

_LATER_FIELDS = ("day", "markup", "mapping", "request")


def recall_reading(head: Repository, id: str, fingerprint: str) -> Reading | None:
    """What the file gave before, if the ledger still holds exactly that."""
    known = head.fingerprints.get([digest(id)]).get(digest(id))
    if known is None or known.stamp != fingerprint:
        return None
    stored = [*head.documents.find(id=[id]), *head.documents.with_prefix(f"{id}#")] if known.documents else []
    wanted = set(known.documents)
    rows = [row.as_read for row in stored if _mark(row.as_read) in wanted]
    if len(rows) != len(wanted):
        return None
    texts = head.texts.get(row.id for row in rows)
    return Reading(
        [Incoming(row, body_of(row, texts[row.id].text)) for row in rows],
        [BadPart(*fault) for fault in json.loads(known.faults)],
    )


def saving_fingerprints(
    head: Repository, fingerprinted: Mapping[str, tuple[str, Reading]]
) -> RowChange[FingerprintRow]:
    rows = [
        FingerprintRow(
            digest(id), fingerprint, _marks(document.row for document in reading.documents), json.dumps(reading.faults)
        )
        for id, (fingerprint, reading) in fingerprinted.items()
    ]
    return head.fingerprints.replacing(head.fingerprints.get(row.file for row in rows).values(), rows)


def _marks(rows: Iterable[DocumentRow]) -> tuple[str, ...]:
    return tuple(sorted(map(_mark, rows)))


def _mark(row: DocumentRow) -> str:
    """A row in which the later fields are empty has the mark that it had before rows gained them."""
    fields = (value for name, value in row._asdict().items() if value or name not in _LATER_FIELDS)
    return digest(*fields, length=16)
