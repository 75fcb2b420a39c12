"""PowerPoint presentations, with a page for each slide."""

import io
from collections.abc import Iterator
from typing import Any

from factloom.errors import UnreadableError
from factloom.read.formats.word import with_properties
from factloom.read.limits import has_member
from factloom.read.parts import File, Format, Part, Parts, opening_heading, paged, table_text
from factloom.text.encoding import one_line


def read_presentation(file: File) -> Parts:
    import pptx

    presentation = pptx.Presentation(io.BytesIO(file.data))
    slides = []
    for slide in presentation.slides:
        title = slide.shapes.title
        blocks = [f"# {one_line(title.text)}"] if title is not None and title.text.strip() else []
        blocks += _shape_blocks([shape for shape in slide.shapes if shape != title])
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            blocks.append(slide.notes_slide.notes_text_frame.text)
        slides.append("\n\n".join(filter(str.strip, blocks)).replace("\v", "\n"))
    text, pages = paged(slides)
    if slides and not text:
        raise UnreadableError("its slides hold no text; run OCR on them")
    return [with_properties(Part(text, opening_heading(text), pages=pages), presentation.core_properties)]


def _shape_blocks(shapes: list[Any]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shape_blocks(list(shape.shapes))
        elif getattr(shape, "has_table", False):
            yield table_text([cell.text for cell in row.cells] for row in shape.table.rows)
        elif shape.has_text_frame:
            lines = [text for paragraph in shape.text_frame.paragraphs if (text := paragraph.text.strip())]
            yield "\n".join(f"- {line}" for line in lines) if len(lines) > 1 else "".join(lines)


FORMAT = Format(read_presentation, (".pptx",), has_member("ppt/presentation.xml"))
