"""Which reader takes a file, and what every reader returns."""

from collections.abc import Callable, Iterator
from pathlib import Path

from factloom.errors import UnreadableError
from factloom.read.jsonl import read_json_lines
from factloom.read.parts import BadPart, Part
from factloom.read.text import read_markdown, read_plain_text
from factloom.settings import SourceOptions

Reader = Callable[[bytes, SourceOptions], Iterator[Part | BadPart]]

_READERS: dict[str, Reader] = {
    "": read_plain_text,
    ".txt": read_plain_text,
    ".text": read_plain_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def reader_for(path: Path) -> Reader:
    if path.suffix.lower() not in _READERS:
        raise UnreadableError(
            f"{path.suffix} files cannot be read; save it as .txt, .md or .jsonl, or leave it out with --exclude"
        )
    return _READERS[path.suffix.lower()]
