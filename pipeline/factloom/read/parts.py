"""What a reader finds in a file: the whole of it, or one row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from factloom.errors import UnreadableError, UsageError
from factloom.text.dates import read_date


class Part(NamedTuple):
    """`row` is the id of a row within its file, or None for a whole file."""

    text: str
    title: str | None = None
    date: str | None = None
    date_source: str | None = None
    metadata: Mapping[str, Any] = {}
    row: str | None = None
    line: int | None = None


class BadPart(NamedTuple):
    line: int
    cause: str
    row: str | None = None


def take(fields: dict[str, Any], name: str) -> Any:
    """Remove a field and return its value. The name may be in any letter case."""
    spellings = [key for key in fields if key.strip().casefold() == name.casefold()]
    return fields.pop(name if name in fields else spellings[0]) if spellings else None


def take_date(fields: dict[str, Any], name: str) -> str | None:
    value = take(fields, name)
    try:
        return None if value is None or not str(value).strip() else read_date(value)
    except UsageError as error:
        raise UnreadableError(str(error)) from error
