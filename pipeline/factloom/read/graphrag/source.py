"""Read a source that is GraphRAG's output folder. Its tables refer to each other, so they are read as one."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial

from factloom.core.records import digest
from factloom.errors import UnreadableError, UsageError
from factloom.extract.findings import Findings, Prepared
from factloom.read.formats import read_tables
from factloom.read.graphrag.grounding import findings_of
from factloom.read.graphrag.output import OLD_PREFIX, TABLES, lacking_column, read_output
from factloom.read.origins import Origin
from factloom.read.parts import BadPart, File, Mapped, Part, Table
from factloom.read.sources import Source
from factloom.read.worker import Worker


def read_graphrag(source: Source, origins: Iterable[Origin], parse_seconds: float) -> Iterator[Part | BadPart]:
    """If a table is damaged, nothing is read, so that nothing is changed or pruned on the strength of the others."""
    tables: dict[str, Table] = {}
    with closing(Worker(parse_seconds)) as worker:
        for name, origin in _table_files(source, origins).items():
            try:
                tables[name] = worker.read(read_tables, File(origin.name, origin.fetch(), source.options))[0]
            except UnreadableError as error:
                yield BadPart(origin.file, str(error))
                return
            if column := lacking_column(name, tables[name]):
                raise _not_its_output(source, f"{origin.file} has no column {column!r}")
    texts, faults = read_output(tables)
    for text, findings in zip(texts, findings_of(texts), strict=True):
        mapped = Mapped(digest(findings, length=16), partial(_prepared, findings))
        yield Part(text.text, text.title, metadata=text.metadata, row=text.id, mapped=mapped)
    yield from faults


def _table_files(source: Source, origins: Iterable[Origin]) -> dict[str, Origin]:
    files = {origin.file: origin for origin in origins}
    found = {
        name: files[file]
        for name in TABLES
        for file in (f"{OLD_PREFIX}{name}.parquet", f"{name}.parquet")
        if file in files
    }
    if lacking := [name for name in ("entities", "relationships") if name not in found]:
        below = (file.rpartition("/")[0] for file in files if file.endswith("entities.parquet"))
        raise _not_its_output(source, f"it has no {lacking[0]}.parquet", max(below, default=""))
    return found


def _not_its_output(source: Source, cause: str, below: str = "") -> UsageError:
    folder = f"{source.path}/{below}" if below else "the folder that `graphrag index` wrote its tables to"
    return UsageError(f"{source.path} is not the output of GraphRAG, since {cause}; give {folder}")


def _prepared(findings: Findings, document: str) -> Prepared:
    return Prepared(findings, listed=0)
