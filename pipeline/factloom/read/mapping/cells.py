"""The cells of a row as text and as typed values."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from factloom.document import jsonable
from factloom.errors import UnreadableError
from factloom.extract.findings import Value
from factloom.read.field_dates import field_date, order_of
from factloom.read.mapping.schema import PLACEHOLDER, TableMapping, columns_in
from factloom.read.parts import Row
from factloom.read.rows import cell_text
from factloom.text.encoding import one_line, tidy

_BOOLEANS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), "true") | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0"), "false"
)
_NUMBER = re.compile(r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3})+,\d+|0,\d+)")
THOUSANDS_OR_DECIMAL = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00(?:\.0+)?)?$")
_WHOLE = re.compile(r"(\d+)\.0+")
_SHOWN = 40


class CellError(Exception):
    def __init__(self, column: str, cause: str) -> None:
        super().__init__(cause)
        self.column = column


class Conventions(NamedTuple):
    """What a table's cells show of how it writes dates and numbers."""

    date_order: str | None
    has_decimal_commas: bool

    @classmethod
    def of(cls, mapping: TableMapping, rows: Sequence[Row], date_order: str | None) -> "Conventions":
        dated = [mapping.date, *(entity.valid_from for entity in mapping.entities.values())]
        dated += [bound for fact in mapping.facts for bound in (fact.valid_from, fact.valid_to)]
        dates = [*(c for template in dated for c in columns_in(template)), *_of_type(mapping, "date")]
        numbers = [
            cell
            for column in _of_type(mapping, "number")
            for row in rows
            if isinstance(cell := row.fields.get(column), str)
        ]
        commas = sum(bool(_DECIMAL_COMMA.fullmatch(cell.strip())) for cell in numbers)
        points = sum("." in cell and "," not in cell and not THOUSANDS_OR_DECIMAL.fullmatch(cell) for cell in numbers)
        return cls(
            date_order or order_of(row.fields.get(column) for column in dates for row in rows),
            mapping.decimal_mark == "," if mapping.decimal_mark else commas > points,
        )


class Cells:
    """The cells of one row that hold something and that the mapping uses, in the table's order."""

    __slots__ = ("_conventions", "_mapping", "_native", "texts")

    def __init__(self, mapping: TableMapping, conventions: Conventions, columns: Sequence[str], row: Row) -> None:
        self._mapping, self._conventions = mapping, conventions
        self.texts: dict[str, str] = {}
        self._native: dict[str, Any] = {}
        for column in columns:
            cell = row.fields.get(column)
            text = tidy(cell_text(cell)).strip()
            if text and text not in mapping.missing and not (isinstance(cell, float) and math.isnan(cell)):
                self.texts[column] = text
                if isinstance(cell, float | Decimal | list | dict):
                    self._native[column] = cell

    def fill(self, template: str | None, *, in_part: bool = False) -> str:
        """A template with its cells in place, or "" if one is missing. With `in_part`, one cell is enough."""
        if not template or "{" not in template:
            return template or ""
        if (text := self.texts.get(template[1:-1])) and template[0] == "{":
            return text
        filled = [column in self.texts for column in columns_in(template)]
        if filled and not (any(filled) if in_part else all(filled)):
            return ""
        return PLACEHOLDER.sub(
            lambda match: self.texts.get(match[1], "") if match[1] else match[0][0], template
        ).strip()

    def key(self, template: str | None) -> str:
        """A column of whole numbers with a gap in it is often saved as 7.0, and must still refer to 7."""
        key = one_line(self.fill(template))
        return whole[1] if (whole := _WHOLE.fullmatch(key)) else key

    def items(self, template: str) -> list[str]:
        """The texts of a cell that holds a list, or else the one text."""
        cell = self._native.get(template[1:-1])
        texts = (tidy(cell_text(item)) for item in cell) if isinstance(cell, list) else [self.fill(template)]
        return [line for text in texts if (line := one_line(text))]

    def value(self, template: str) -> Value | None:
        """A template that is one column has that column's type. Any other is text."""
        if not (text := self.fill(template)):
            return None
        column = template[1:-1]
        match self._mapping.types.get(column):
            case "number":
                return Value(self._number(column, text), "number")
            case "boolean":
                if text.lower() not in _BOOLEANS:
                    raise _wrong(column, text, "boolean", "true or false")
                return Value(_BOOLEANS[text.lower()], "boolean")
            case "date":
                return Value(date, "date") if (date := self.date(template)) else None
            case "json":
                try:
                    parsed = json.loads(text)
                    return Value(
                        json.dumps(jsonable(parsed), sort_keys=True, ensure_ascii=False, allow_nan=False), "json"
                    )
                except (ValueError, RecursionError):
                    raise _wrong(column, text, "JSON", '["a", "b"]') from None
        return Value(text, "text")

    def date(self, template: str | None) -> str | None:
        if not (text := self.fill(template)):
            return None
        try:
            return field_date(_MIDNIGHT.sub("", text), self._conventions.date_order)
        except UnreadableError as error:
            raise CellError(next(iter(columns_in(template)), ""), str(error)) from error

    def properties(self, templates: Mapping[str, str]) -> dict[str, Any]:
        """As JSON values, in which a date is text."""
        values = ((name, self.value(template)) for name, template in templates.items())
        return {n: v.text if v.type in ("text", "date") else json.loads(v.text) for n, v in values if v}

    def _number(self, column: str, cell: str) -> str:
        text = str(self._native.get(column, cell)).replace("\u2212", "-")
        if self._conventions.has_decimal_commas and column not in self._native:
            if not self._mapping.decimal_mark and THOUSANDS_OR_DECIMAL.fullmatch(text):
                cause = f"the point in {text!r} may be decimal or mark thousands, as other cells have a decimal comma"
                raise CellError(column, f'{cause}; write a comma, or give the table `decimal_mark: ","` for thousands')
            text = text.translate(str.maketrans(",.", ".,"))
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(bare := text.replace(",", ""))):
            raise _wrong(column, cell, "number", "1234.5")
        return str(int(bare)) if bare.lstrip("-+").isdecimal() else repr(float(bare))


def _of_type(mapping: TableMapping, type: str) -> list[str]:
    return [column for column, its_type in mapping.types.items() if its_type == type]


def _wrong(column: str, text: str, type: str, example: str) -> CellError:
    shown = text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
    return CellError(column, f"{shown!r} is no {type}; write it like {example}, or list it under `missing`")
