"""Word documents."""

import io
import re
from collections.abc import Iterator
from typing import Any

from factloom.errors import UnreadableError
from factloom.read.field_dates import optional_date
from factloom.read.limits import has_member, open_archive
from factloom.read.parts import File, Format, Part, Parts, as_title, opening_heading, table_text
from factloom.text.encoding import one_line, tidy

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Deleted text, and the copy of a text box that is kept for older programs.
_UNSEEN = {
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_PLACEHOLDER_TITLES = ("PowerPoint Presentation", "Word Document")


def read_word(file: File) -> Parts:
    import docx

    document = docx.Document(io.BytesIO(file.data))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    blocks = list(_word_blocks(document.element.body, styles))
    archive = open_archive(file.data)
    for name in sorted({"word/footnotes.xml", "word/endnotes.xml"} & set(archive.namelist())):
        blocks += _word_blocks(docx.oxml.parse_xml(archive.read(name)), styles)
    text = re.sub(r"(?m)(^- .*)\n\n(?=- )", r"\1\n", tidy("\n\n".join(blocks)))
    if not text and any(name.startswith("word/media/") for name in archive.namelist()):
        raise UnreadableError("it holds pictures and no text; run OCR on it")
    return [with_properties(Part(text, opening_heading(text)), document.core_properties)]


def with_properties(part: Part, properties: Any) -> Part:
    """A title in the text comes first, since the one in the properties is often a template's."""
    stored = None if properties.title in _PLACEHOLDER_TITLES else as_title(properties.title)
    return part._replace(title=part.title or stored, saved=optional_date(properties.created))


def _word_blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    for element in parent:
        if element.tag == f"{_W}tbl":
            rows = (
                [" ".join(_word_blocks(cell, styles)) for cell in row.iterchildren(f"{_W}tc")]
                for row in element.iterchildren(f"{_W}tr")
            )
            yield table_text(rows)
        elif element.tag != f"{_W}p":
            yield from () if element.tag in _UNSEEN else _word_blocks(element, styles)
        elif text := _word_text(element).strip():
            style = element.find(f"{_W}pPr/{_W}pStyle")
            name = "" if style is None else styles.get(style.get(f"{_W}val"), "")
            if heading := re.fullmatch(r"title|heading ([1-9])", name):
                yield f"{'#' * min(6, int(heading[1] or 1))} {one_line(text)}"
            else:
                is_item = (
                    name.startswith(("list bullet", "list number")) or element.find(f"{_W}pPr/{_W}numPr") is not None
                )
                yield f"- {text}" if is_item else text


def _word_text(element: Any) -> str:
    """With tracked insertions, links and text boxes, which the library's own `text` leaves out."""
    if element.tag == f"{_W}t":
        return str(element.text or "")
    inner = "".join(_word_text(child) for child in element if child.tag not in _UNSEEN)
    return f"\n{inner}\n" if element.tag == f"{_W}p" else _MARKS.get(element.tag, inner)


FORMAT = Format(read_word, (".docx",), has_member("word/document.xml"))
