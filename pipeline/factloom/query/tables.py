"""The live rows of an index as plain tables, for pandas and for export."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from factloom.core.records import DocumentRow, cover
from factloom.errors import UsageError, did_you_mean
from factloom.query import lookups
from factloom.query.present import uri_of
from factloom.query.view import View

if TYPE_CHECKING:
    import pandas

Rows = list[dict[str, Any]]

_TEXT, _NUMBER, _TEXTS = pa.string(), pa.int64(), pa.list_(pa.string())
_SPAN = {"document": _TEXT, "start": _NUMBER, "end": _NUMBER}
_EVIDENCE = pa.struct(_SPAN | {"text": _TEXT, "date": _TEXT, "uri": _TEXT, "page": _NUMBER, "metadata": _TEXT})
_FINDING = pa.struct({"text": _TEXT, "fact_ids": _TEXTS})
_DTYPES = {_NUMBER: "int64", pa.bool_(): "bool"}


def _texts(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), _TEXT)


def _allowed(view: View) -> list[DocumentRow]:
    return [row for row in view.repo.documents.all() if view.allows(row)]


def _starts(view: View) -> dict[str, int]:
    return {id: start for row in _allowed(view) for id, start in zip(row.passages, row.starts, strict=True)}


def _documents(view: View) -> Rows:
    texts = dict(view.repo.texts.all())
    return [row._asdict() | {"text": texts[row.id], "uri": uri_of(view, row)} for row in _allowed(view)]


def _passages(view: View) -> Rows:
    starts = _starts(view)
    rows = {row.id: row for row in view.repo.passages.all()}
    return [rows[id]._asdict() | {"start": start, "end": start + len(rows[id].text)} for id, start in starts.items()]


def _mentions(view: View) -> Rows:
    starts = _starts(view)
    entities = {(form.document, name): form.entity for form in view.repo.forms.all() for name in form.covers}
    rows = [
        row._asdict()
        | {
            "start": starts[row.passage] + row.start,
            "end": starts[row.passage] + row.end,
            "entity_id": entities[row.document, cover(row.full_name, row.type)],
        }
        for row in view.repo.mentions.all()
        if row.passage in starts and (row.document, cover(row.full_name, row.type)) in entities
    ]
    return sorted(rows, key=lambda row: (row["document"], row["start"], row["end"]))


def _entities(view: View) -> Rows:
    return [entity.model_dump() for entity in lookups.entities(view, None, None, None, 0).entities]


def _facts(view: View) -> Rows:
    return [
        fact.model_dump()
        | {
            "object": _json(fact.object) if fact.value_type == "json" else str(fact.object),
            "properties": _json(fact.properties),
            "evidence": [span.model_dump() | {"metadata": _json(span.metadata)} for span in fact.evidence],
        }
        for fact in lookups.facts(view, None, None, 0).facts
    ]


def _communities(view: View) -> Rows:
    return [community.model_dump() for community in lookups.communities(view, None, None, 0).communities]


def _reports(view: View) -> Rows:
    return [row | {"community_id": row["id"]} for row in _communities(view) if row["summary"]]


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


_TABLES: dict[str, tuple[Callable[[View], Rows], dict[str, pa.DataType]]] = {
    "documents": (_documents, _texts("id title date date_source text metadata source uri")),
    "passages": (_passages, {"id": _TEXT} | _SPAN | {"text": _TEXT}),
    "mentions": (_mentions, _SPAN | _texts("name entity_id")),
    "entities": (
        _entities,
        _texts("id name type description")
        | {"aliases": _TEXTS}
        | dict.fromkeys(("mentions", "documents", "degree"), _NUMBER),
    ),
    "facts": (
        _facts,
        _texts("id subject relation object subject_id object_id value_type valid_from valid_to start_cause end_cause")
        | _texts("status first_stated last_stated properties")
        | {"evidence": pa.list_(_EVIDENCE)}
        | _texts("statement kind")
        | {"inferred": _TEXTS, "end_is_limit": pa.bool_(), "evidence_total": _NUMBER},
    ),
    "communities": (_communities, {"id": _TEXT, "level": _NUMBER, "parent": _TEXT, "entity_ids": _TEXTS}),
    "reports": (
        _reports,
        _texts("community_id title summary")
        | {"fact_ids": _TEXTS, "model": _TEXT, "rating": _NUMBER, "findings": pa.list_(_FINDING)},
    ),
}
TABLE_NAMES = tuple(_TABLES)


def arrow_table(view: View, name: str) -> pa.Table:
    if name not in _TABLES:
        raise UsageError(f"there is no table {name!r}; {did_you_mean(name, _TABLES)}")
    rows, columns = _TABLES[name]
    return pa.Table.from_pylist(rows(view), pa.schema(columns))


def data_frame(view: View, name: str) -> "pandas.DataFrame":
    """Lists stay Python lists and a missing value stays None, so that rows compare and test as they read."""
    import pandas

    table = arrow_table(view, name)
    return pandas.DataFrame(
        {
            name: pandas.Series(
                column.to_pylist(), dtype=object if column.null_count else _DTYPES.get(column.type, object)
            )
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    )
