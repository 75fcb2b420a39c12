"""A write with an id of its own, which takes the place of the earlier write of that id."""

import json
from collections import Counter
from collections.abc import Collection, Sequence

from factloom.core.ontology import Ontology
from factloom.core.records import DocumentRow, Entry, digest
from factloom.core.writes import EntityWrite, FactWrite
from factloom.document import jsonable
from factloom.errors import UsageError
from factloom.operations.memory.compose import Composer
from factloom.operations.memory.pages import Page
from factloom.repository.ledger import write_entries
from factloom.repository.tables import Draft, Repository
from factloom.update.entities import update_entities

Item = EntityWrite | FactWrite

# A record's document has its URI as its id, so the write keeps an empty one that names the record under this key.
_RECORD = "record"


class Rerun:
    """Each item has a document whose id comes from what the item is about, so that the order of items is no matter."""

    def __init__(self, head: Repository, id: str, items: Sequence[Item]) -> None:
        self._head = head
        self._earlier = {row.id: row for row in head.documents.with_prefix(f"{id}#")}
        if head.documents.find(id=[id]) or not all(row.request for row in self._earlier.values()):
            raise UsageError(f"{id!r} is the id of a document or a record; give the write another id")
        if head.purged.find(id=[digest(id)]):
            raise UsageError(f"the write {id!r} was purged; `factloom ingest --readmit ID` lets it in again")
        seen: Counter[str] = Counter()
        self._items: dict[str, Item] = {}
        for item in items:
            about = digest(
                *(
                    [item.ref or item.name]
                    if isinstance(item, EntityWrite)
                    else [item.subject, item.relation, item.object]
                )
            )
            self._items[f"{id}#{digest(about, seen[about], length=12)}"] = item
            seen[about] += 1
        records = head.documents.get(filter(None, map(_ref_of, self._items.values())))
        self._unchanged = {
            id
            for id, item in self._items.items()
            if id in self._earlier and self._earlier[id].request == _request(item) and _ref_of(item) in (None, *records)
        }

    @property
    def documents(self) -> list[str]:
        return [_ref_of(item) or id for id, item in self._items.items()]

    @property
    def counts(self) -> dict[str, int]:
        now, before = self._items.keys(), self._earlier.keys()
        return {
            "added": len(now - before),
            "changed": len((now & before) - self._unchanged),
            "removed": len(before - now),
        }

    def compose(self, ontology: Ontology, start: str) -> tuple[dict[str, Entry | None], Composer]:
        """Names mean what they would without the earlier write, and an item that is as it was keeps its time."""
        replaced = [row for id, row in self._earlier.items() if id not in self._unchanged]
        kept_records = {id for id in self._unchanged if _ref_of(self._items[id])}
        gone = {*(self._earlier.keys() - kept_records), *records_made_by(self._head, replaced)}
        composer = Composer(_without(self._head, gone, ontology), ontology, start)
        entries: dict[str, Entry] = {}
        for id, item in self._items.items():
            if id not in kept_records:
                time = composer.put(id, item, self._earlier[id].date if id in self._unchanged else None)
                ref = _ref_of(item)
                entry = Page().entry(id, None, time, json.dumps({_RECORD: ref}), ()) if ref else composer.entries[id]
                entries[id] = entry._replace(document=entry.document._replace(request=_request(item)))
        return dict.fromkeys(gone) | composer.entries | entries, composer


def records_made_by(head: Repository, rows: Collection[DocumentRow]) -> list[str]:
    """The records that these documents of a write made, and that no other write has touched."""
    times = {json.loads(row.metadata).get(_RECORD): row.date for row in rows if row.request and not row.passages}
    return [
        id for id, row in head.documents.get(filter(None, times)).items() if row.date == times[id] and not row.versions
    ]


def _without(head: Repository, documents: Collection[str], ontology: Ontology) -> Repository:
    if not documents:
        return head
    draft = Draft.after(head)
    write_entries(draft, dict.fromkeys(documents))
    update_entities(draft, documents, {}, ontology)
    return draft


def _ref_of(item: Item) -> str | None:
    return item.ref if isinstance(item, EntityWrite) else None


def _request(item: Item) -> str:
    return digest(json.dumps(jsonable(item.model_dump(exclude_defaults=True)), sort_keys=True), length=16)
