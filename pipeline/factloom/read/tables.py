"""The tables of a source, as a mapping would see them."""

from collections.abc import Iterator
from contextlib import closing

from factloom.errors import UnreadableError
from factloom.read.formats import holds_tables, is_slow, read_tables
from factloom.read.origins import list_origins
from factloom.read.parts import File, Table
from factloom.read.sources import Target
from factloom.read.worker import Worker


def tables_in(target: Target, parse_seconds: float) -> Iterator[tuple[str, list[Table] | UnreadableError]]:
    """Each file that holds tables or cannot be read, by the name that a mapping calls it."""
    unlisted: list[str] = []
    with closing(Worker(parse_seconds)) as worker:
        for origin in list_origins(target, (), unlisted.append):
            try:
                if holds_tables(file := File(origin.name, origin.fetch(), target.source.options)):
                    yield (
                        origin.file or origin.name,
                        worker.read(read_tables, file) if is_slow(file) else read_tables(file),
                    )
            except UnreadableError as error:
                yield origin.file or origin.name, error
    yield from ((target.source.name, UnreadableError(cause)) for cause in unlisted)
