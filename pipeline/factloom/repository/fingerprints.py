"""Know a file again by its fingerprint, so that it is not downloaded or parsed while it is unchanged."""

import json
from collections.abc import Iterable, Mapping

from factloom.core.records import DocumentRow, FingerprintRow, digest
from factloom.read.listing import Incoming, Reading
from factloom.read.parts import BadPart
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import DOCUMENTS, FINGERPRINTS, TEXTS


def recall_reading(head: Snapshot, id: str, fingerprint: str) -> Reading | None:
    """What the file gave before, if the ledger still holds exactly that."""
    known = head.get(FINGERPRINTS, [digest(id)]).get(digest(id))
    if known is None or known.stamp != fingerprint:
        return None
    stored = [*head.find(DOCUMENTS, "id", [id]), *head.find_prefix(DOCUMENTS, f"{id}#")] if known.documents else []
    wanted = set(known.documents)
    rows = [row.as_read for row in stored if _mark(row.as_read) in wanted]
    if len(rows) != len(wanted):
        return None
    texts = head.get(TEXTS, (row.id for row in rows))
    return Reading(
        [Incoming(row, texts[row.id].text) for row in rows], [BadPart(*fault) for fault in json.loads(known.faults)]
    )


def save_fingerprints(draft: Draft, fingerprinted: Mapping[str, tuple[str, Reading]]) -> None:
    rows = [
        FingerprintRow(
            digest(id), fingerprint, _marks(document.row for document in reading.documents), json.dumps(reading.faults)
        )
        for id, (fingerprint, reading) in fingerprinted.items()
    ]
    draft.replace(FINGERPRINTS, draft.get(FINGERPRINTS, (row.file for row in rows)).values(), rows)


def _marks(rows: Iterable[DocumentRow]) -> tuple[str, ...]:
    return tuple(sorted(map(_mark, rows)))


def _mark(row: DocumentRow) -> str:
    return digest(*row, length=16)
