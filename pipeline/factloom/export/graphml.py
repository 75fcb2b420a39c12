"""Entities, and the facts between them, as GraphML."""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from factloom.export.columns import REAL, TRUTH, WHOLE
from factloom.export.files import opening
from factloom.export.flat import END, START, Row, Sheet, flatten
from factloom.graph.wording import labelled
from factloom.query.view import View

_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!-- Exported by factloom. -->\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_TYPES = {WHOLE: "long", REAL: "double", TRUTH: "boolean"}
# XML cannot hold these, even as character references.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(view: View) -> tuple[bytes, list[str]]:
    graph = flatten(view)
    # Gephi shows nodes and edges by their `label`, so no property may take that name.
    nodes = [{"label": row["name"]} | row for row in graph.entities.rows]
    kind = graph.facts.details["kind"]
    edges = [{"label": labelled(row["relation"], row[kind])} | row for row in graph.facts.rows if row[END] != row["id"]]
    node_keys, edge_keys = _keys("n", graph.entities), _keys("e", graph.facts)
    lines = [
        *_declarations("node", node_keys),
        *_declarations("edge", edge_keys),
        '<graph edgedefault="directed">',
        *(f'<node id="{row["id"]}">{_data(row, node_keys)}</node>' for row in nodes),
        *(
            f'<edge id="{row["id"]}" source="{row[START]}" target="{row[END]}">{_data(row, edge_keys)}</edge>'
            for row in edges
        ),
        "</graph>\n</graphml>\n",
    ]
    text, replaced = _ILLEGAL.subn("\ufffd", _OPENING + "\n".join(lines))
    changes = [f"{replaced:,} characters that XML cannot hold became U+FFFD"] if replaced else []
    return text.encode(), [*changes, *graph.facts.notes]


def is_own(path: Path) -> bool:
    return opening(path).startswith(_OPENING.encode())


def _keys(prefix: str, sheet: Sheet) -> dict[str, tuple[str, str]]:
    columns = {name: kind for name, kind in ({"label": ""} | sheet.used).items() if name != "id"}
    return {name: (f"{prefix}{n}", _TYPES.get(kind, "string")) for n, (name, kind) in enumerate(columns.items())}


def _declarations(owner: str, keys: dict[str, tuple[str, str]]) -> Iterator[str]:
    for name, (key, type) in keys.items():
        yield f'<key id="{key}" for="{owner}" attr.name="{escape(name)}" attr.type="{type}"/>'


def _data(row: Row, keys: dict[str, tuple[str, str]]) -> str:
    def text(value: object) -> str:
        plain = json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else str(value)
        # A parser would read a bare carriage return as a line feed.
        return escape(plain, quote=False).replace("\r", "&#13;")

    filled = ((name, value) for name, value in row.items() if name in keys and value not in (None, ""))
    return "".join(f'<data key="{keys[name][0]}">{text(value)}</data>' for name, value in filled)
