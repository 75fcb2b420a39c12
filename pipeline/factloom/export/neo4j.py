"""The CSV files that `neo4j-admin database import` reads."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from factloom.export.columns import DAY, REAL, TEXT, TEXTS, TRUTH, WHOLE
from factloom.export.files import opening
from factloom.export.flat import END, LABELS, START, Row, Sheet, flatten
from factloom.query.view import View

_TYPES = {TEXT: "", TEXTS: ":string[]", WHOLE: ":long", REAL: ":double", TRUTH: ":boolean", DAY: ":date"}
_LABEL, _TYPE = ":LABEL", ":TYPE"
_OWN_HEADER = re.compile(rb"id:ID\((Entity|Value|Document)\),:LABEL,(name,type|title,date),|:START_ID\(Entity\),")
# Apostrophes count, so that guarding a text never makes it equal to another, such as a second id.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"-[0-9.]+")
_CHANGES = {
    "formula": "{:,} texts that a spreadsheet would run as formulas start with an added apostrophe",
    "semicolon": "{:,} list items held a semicolon, which parts items, and have U+FF1B in its place",
}


def render(view: View) -> tuple[dict[str, bytes], list[str]]:
    graph, writer = flatten(view), _Writer()
    facts = [row | {_TYPE: row["relation"]} for row in graph.facts.rows]
    files = {
        "entities.csv": writer.nodes("Entity", graph.entities),
        "values.csv": writer.nodes("Value", graph.values),
        "documents.csv": writer.nodes("Document", graph.documents),
        "facts.csv": writer.relationships("Entity", graph.facts, (row for row in facts if row[END] != row["id"])),
        "value_facts.csv": writer.relationships("Value", graph.facts, (row for row in facts if row[END] == row["id"])),
        "named_in.csv": writer.relationships(
            "Document", graph.named_in, (row | {_TYPE: "NAMED_IN"} for row in graph.named_in.rows)
        ),
    }
    return files, [*(_CHANGES[change].format(count) for change, count in writer.changes.items()), *graph.facts.notes]


def is_own(path: Path) -> bool:
    return bool(_OWN_HEADER.match(opening(path)))


class _Writer:
    def __init__(self) -> None:
        self.changes = Counter[str]()

    def nodes(self, label: str, sheet: Sheet) -> bytes:
        def labels(row: Row) -> list[str]:
            return list(dict.fromkeys(filter(None, [label, row["type"], *row[LABELS]]))) if LABELS in row else [label]

        header = {"id": f"id:ID({label})", _LABEL: _LABEL}
        header |= {name: field for name, field in _fields(sheet).items() if name != "id"}
        return self._file(header, (row | {_LABEL: labels(row)} for row in sheet.rows))

    def relationships(self, target: str, sheet: Sheet, rows: Iterable[Row]) -> bytes:
        return self._file({START: ":START_ID(Entity)", END: f":END_ID({target})", _TYPE: _TYPE} | _fields(sheet), rows)

    def _file(self, header: Mapping[str, str], rows: Iterable[Row]) -> bytes:
        lines = [",".join(header.values()), *(",".join(self._cell(row.get(name)) for name in header) for row in rows)]
        return "".join(f"{line}\n" for line in lines).encode(errors="replace")

    def _cell(self, value: object) -> str:
        """Neo4j sets no property for an empty field, and an empty text for a quoted one."""
        if value is None or value == []:
            return ""
        if isinstance(value, list):
            value = ";".join(self._guarded(self._item(item)) for item in value)
        elif isinstance(value, str):
            value = self._guarded(value)
        else:
            return str(value).lower()
        return '"' + value.replace('"', '""').replace("\x00", "\ufffd") + '"'

    def _item(self, text: str) -> str:
        if ";" in text:
            self.changes["semicolon"] += 1
        return text.replace(";", "\uff1b")

    def _guarded(self, text: str) -> str:
        if not _FORMULA.match(text) or _NUMBER.fullmatch(text):
            return text
        self.changes["formula"] += 1
        return f"'{text}"


def _fields(sheet: Sheet) -> dict[str, str]:
    return {name: name + _TYPES[kind] for name, kind in sheet.used.items()}
