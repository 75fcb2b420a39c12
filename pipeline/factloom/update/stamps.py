"""Know a file again by its stamp, so that it is not downloaded or parsed while it is unchanged."""

import json
from collections.abc import Iterable, Mapping

from factloom.read.listing import Incoming, Reading
from factloom.read.parts import BadPart
from factloom.records import DocumentRow, StampRow, digest
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import DOCUMENTS, STAMPS, TEXTS


def recall_reading(head: Snapshot, id: str, stamp: str) -> Reading | None:
    """What the file gave before, if the ledger still holds exactly that."""
    known = head.get(STAMPS, [digest(id)]).get(digest(id))
    if known is None or known.stamp != stamp:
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


def save_stamps(draft: Draft, stamped: Mapping[str, tuple[str, Reading]]) -> None:
    rows = [
        StampRow(digest(id), stamp, _marks(document.row for document in reading.documents), json.dumps(reading.faults))
        for id, (stamp, reading) in stamped.items()
    ]
    draft.replace(STAMPS, draft.get(STAMPS, (row.file for row in rows)).values(), rows)


def _marks(rows: Iterable[DocumentRow]) -> tuple[str, ...]:
    return tuple(sorted(map(_mark, rows)))


def _mark(row: DocumentRow) -> str:
    return digest(*row, length=16)
