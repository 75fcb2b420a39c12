"""What the cells of a table show: which of them hold nothing, and what type each column has."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from factloom.errors import UnreadableError
from factloom.operations.proposal.naming import Words, column_words, is_identifier, singular
from factloom.read.field_dates import field_date, order_of
from factloom.read.mapping.cells import THOUSANDS_OR_DECIMAL, Conventions
from factloom.read.parts import Row, Table
from factloom.read.rows import cell_text
from factloom.text.words import words_of

_SURE_MARKERS = {"NULL", "null", "\\N", "N/A", "n/a", "#N/A", "NaN", "NaT"}
# These can be real values, as NA is for Namibia.
_DOUBTFUL_MARKERS = {"NA", "na", "nan", "None", "none", "nil", "-", "--", "–", "—", "?", "."}
# A leading zero, or more digits than a float keeps, marks a code.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3})+(?=\.|,)(?:,\d{3})?)(?:\.\d+)?(?:[eE][-+]?\d\d?)?")
_DECIMAL = re.compile(r"-?\d+(\.(?=\d)|,(?=\d\d?$))\d+")
_DATE_SHAPE = re.compile(
    r"\d{4}[-/]\d\d?\b|\d\d?/\d\d?/\d\d|\d\d?[-.]\d\d?[-.]\d{4}|\d\d?[- ][^\W\d]{3}|[^\W\d]{3,9}\.? \d\d?,"
)
_ENCODED = re.compile(r"[A-Za-z0-9+/=]{100,}|\[[-\d.e, ]{200,}\]")
_CODES = {"zip", "zipcode", "postal", "postcode", "phone", "telephone", "tel", "mobile", "fax", "extension", "ext"}
_CODES |= {"sku", "isbn", "issn", "ean", "upc", "gtin", "barcode", "ssn", "iban", "pin", "serial", "version"}
_FLAG_WORDS = {"is", "has", "can", "flag", "active"}
_PROSE_WORDS = 12
_SAMPLE = 200


@dataclass(eq=False)
class Column:
    """A column, with a cell for each row of its table. A cell that holds nothing is ""."""

    name: str
    words: Words
    cells: list[str]
    conventions: Conventions

    @cached_property
    def values(self) -> Collection[str]:
        """The distinct values, in the order of the rows."""
        return dict.fromkeys(filter(None, self.cells)).keys()

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_full(self) -> bool:
        return self.filled == len(self.cells)

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.cells)

    @property
    def is_code(self) -> bool:
        return is_identifier(self.words) or not _CODES.isdisjoint(self.words[-1:])

    @cached_property
    def is_whole_numbers(self) -> bool:
        return all(re.fullmatch(r"-?\d{1,18}", value) for value in self.values)

    @cached_property
    def sample(self) -> list[str]:
        return list(self.values)[:: 1 + len(self.values) // _SAMPLE]

    @cached_property
    def mean_words(self) -> float:
        return fmean(len(words_of(value[:1_000])) for value in self.sample) if self.values else 0

    @property
    def is_encoded(self) -> bool:
        """Whether it holds pictures, vectors or other data that nobody reads."""
        return bool(self.values) and all(map(_ENCODED.fullmatch, self.sample))

    @property
    def is_prose(self) -> bool:
        is_json = all(value[0] + value[-1] in ("[]", "{}") for value in self.sample)
        return (
            self.mean_words >= _PROSE_WORDS
            and not is_json
            and 2 * sum(" " in v or not v.isascii() for v in self.sample) > len(self.sample)
        )

    @cached_property
    def type(self) -> str:
        """The type that every value fits, so that no row is lost to it."""
        if not self.values or self.is_code:
            return "text"
        if all(value.lower() in ("true", "false", "yes", "no") for value in self.values):
            return "boolean"
        if self._is_named_as_flag and all(value in ("0", "1") for value in self.values):
            return "boolean"
        if all(map(self._is_number, self.values)):
            return "number"
        if all(map(_is_list, self.values)):
            return "json"
        return "date" if all(_is_date(value, self.conventions.date_order) for value in self.values) else "text"

    @property
    def has_ambiguous_dates(self) -> bool:
        return (
            self.type == "text"
            and bool(self.values)
            and all(_is_date(v, "dmy") and _is_date(v, "mdy") for v in self.values)
        )

    @property
    def stray_value(self) -> str | None:
        """The first of the few values that keep a column of numbers as text."""
        if self.type != "text" or self.is_code or any(re.match(r"0\d", value) for value in self.sample):
            return None
        strays = [cell for cell in self.cells if cell and not self._is_number(cell)]
        return strays[0] if strays and 10 * len(strays) <= self.filled else None

    def _is_number(self, value: str) -> bool:
        if not self.conventions.has_decimal_commas:
            return bool(_NUMBER.fullmatch(value))
        is_plain = "," in value or "." not in value
        return is_plain and bool(_NUMBER.fullmatch(value.translate(str.maketrans(",.", ".,"))))

    @property
    def _is_named_as_flag(self) -> bool:
        return not _FLAG_WORDS.isdisjoint(self.words) or self.name.lower().endswith(("ed", "able"))


@dataclass(eq=False)
class Profile:
    """A table, or several with the same name and columns, as the proposal sees it.

    Attributes:
        labels: What a mapping calls each of the tables.
        words: The words of its name.
        missing: The markers that stand in its cells for nothing.
        declared_key: The key that its database declares.
        declared_references: For each foreign key that its database declares, the label and the column that it is to.
    """

    labels: list[str]
    words: Words
    columns: list[Column]
    missing: list[str] = field(default_factory=list)
    declared_key: tuple[str, ...] = ()
    declared_references: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)

    @cached_property
    def noun(self) -> Words:
        """What one row is."""
        return singular(self.words)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.lower() == name.lower()), None)


def sound_rows(table: Table) -> list[Row]:
    return [row for row in table.rows if isinstance(row, Row) and not row.fault]


def columns_of(names: Sequence[str], rows: Sequence[Row], date_order: str | None) -> tuple[list[Column], list[str]]:
    """Return a table's columns, and the markers that its cells use for nothing."""
    cells = [[_text(row.fields.get(name)) for row in rows] for name in names]
    values = [set(column) - {""} for column in cells]
    missing, every = _markers(values), set().union(*values)
    telling = (value for value in every if not THOUSANDS_OR_DECIMAL.fullmatch(value))
    decimal_marks = {match[1] for match in map(_DECIMAL.fullmatch, telling) if match}
    conventions = Conventions(date_order or order_of(every), has_decimal_commas=decimal_marks == {","})
    words = [column_words(name) for name in names]
    # Some schemas open each column's name with a mark of its table, as in `c_name` and `c_phone`.
    if len({one[:1] for one in words}) == 1 and all(one[1:] and len(one[0]) < 3 for one in words):
        words = [one[1:] for one in words]
    columns = [
        Column(name, its_words, ["" if cell in missing else cell for cell in its_cells], conventions)
        for name, its_words, its_cells in zip(names, words, cells, strict=True)
    ]
    return columns, sorted(missing)


def are_unique_together(columns: Sequence[Column]) -> bool:
    is_full = all(column.is_full for column in columns)
    return is_full and len(set(zip(*(column.cells for column in columns), strict=True))) == len(columns[0].cells)


def _markers(columns: Sequence[set[str]]) -> set[str]:
    """A doubtful marker counts if it stands among numbers or dates, and nowhere among words that are as short."""
    sure: set[str] = set()
    likely: set[str] = set()
    real: set[str] = set()
    for values in columns:
        sure |= values & _SURE_MARKERS
        others = values - _SURE_MARKERS - _DOUBTFUL_MARKERS
        if not others or not (found := values & _DOUBTFUL_MARKERS):
            continue
        if all(_NUMBER.fullmatch(value) or _DATE_SHAPE.match(value) for value in others):
            likely |= found
        else:
            real |= {marker for marker in found if 2 * sum(len(v) == len(marker) for v in others) > len(others)}
    return sure | (likely - real)


def _text(cell: object) -> str:
    """A column of whole numbers with a gap in it is often saved as 7.0."""
    text = "" if isinstance(cell, float) and math.isnan(cell) else cell_text(cell).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def _is_list(value: str) -> bool:
    try:
        return value[0] == "[" and isinstance(json.loads(value), list)
    except (ValueError, RecursionError):
        return False


def _is_date(value: str, order: str | None) -> bool:
    try:
        return bool(_DATE_SHAPE.match(value) and field_date(value, order))
    except UnreadableError:
        return False
