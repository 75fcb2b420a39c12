"""JSON Lines: one document a row."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

from factloom.errors import UnreadableError
from factloom.read.parts import BadPart, Part, take, take_date
from factloom.records import digest
from factloom.settings import SourceOptions
from factloom.text.encoding import decode, one_line, tidy


def read_json_lines(data: bytes, options: SourceOptions) -> Iterator[Part | BadPart]:
    # Lines are decoded one by one, so that a stray byte costs only its row.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    for number, line in enumerate((decode(data).encode() if is_wide else data).splitlines(), 1):
        if not line.removeprefix(codecs.BOM_UTF8).strip():
            continue
        try:
            fields = json.loads(line.decode("utf-8-sig"), strict=False)
        except UnicodeDecodeError:
            yield BadPart(number, "it is not UTF-8 text; save the file as UTF-8")
        except (ValueError, RecursionError) as error:
            yield BadPart(number, f"it is not valid JSON ({getattr(error, 'msg', error)}); put one object on each line")
        else:
            yield _row(fields, number, options)


def _row(fields: Any, line: int, options: SourceOptions) -> Part | BadPart:
    if not isinstance(fields, dict):
        return BadPart(line, 'it is not a JSON object; write it as {"text": "…"}')
    names = ", ".join(fields)
    given_id = take(fields, options.id_field or "id")
    id = None if given_id is None else tidy(str(given_id)).strip() or None
    text = take(fields, options.text_field or "text")
    if not isinstance(text, str):
        field = options.text_field or "text"
        return BadPart(line, f"it has no text in a field {field!r} (it has: {names}); name one with --text-field", id)
    try:
        date = take_date(fields, options.date_field or "date")
    except UnreadableError as error:
        return BadPart(line, str(error), id)
    given_title = take(fields, options.title_field or "title")
    title = None if given_title is None else one_line(tidy(str(given_title))) or None
    text = tidy(text)
    id = id or digest(text, title, date, json.dumps(fields, sort_keys=True), length=16)
    return Part(text, title, date, "field" if date else None, fields, id, line)
