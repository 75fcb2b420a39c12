"""Markdown, which is read as plain text and takes its title from its opening heading."""

from collections.abc import Iterator

from factloom.read.formats.plain_text import read_plain_text
from factloom.read.parts import File, Format, Part, opening_heading


def read_markdown(file: File) -> Iterator[Part]:
    for part in read_plain_text(file):
        yield part._replace(title=part.title or opening_heading(part.text))


FORMAT = Format(read_markdown, (".md", ".markdown", ".mdx"), is_slow=False, may_raise=False)
