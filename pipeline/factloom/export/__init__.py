"""Writing the graph out for other tools."""

from pathlib import Path

from factloom.errors import UsageError, did_you_mean
from factloom.export import graphml, neo4j, parquet
from factloom.export.files import check_replaceable, opening, write_all
from factloom.query.view import View
from factloom.results import FilesResult

_FORMATS = ("parquet", "graphml", "neo4j", "html")


def export(view: View, dest: Path, format: str) -> FilesResult:
    if format not in _FORMATS:
        raise UsageError(f"there is no export format {format!r}; {did_you_mean(str(format), _FORMATS)}")
    file = dest / f"graph.{format}" if dest.is_dir() else dest
    if format == "html":
        from factloom.export.page import write_page

        notes = check_replaceable([file], _is_page)
        return FilesResult(files=list(map(str, write_page(view, file))), warnings=[*view.warnings, *notes])
    if format == "graphml":
        notes = check_replaceable([file], graphml.is_own)
        content, changes = graphml.render(view)
        contents = {file: content}
    else:
        if dest.exists() and not dest.is_dir():
            raise UsageError(f"{dest} is a file, and a {format} export fills a folder; give another destination")
        is_own, render = (neo4j.is_own, neo4j.render) if format == "neo4j" else (parquet.is_own, parquet.render)
        named, changes = render(view)
        contents = {dest / name: content for name, content in named.items()}
        notes = check_replaceable(contents, is_own)
    write_all(contents)
    return FilesResult(files=list(map(str, contents)), warnings=[*view.warnings, *changes, *notes])


def _is_page(path: Path) -> bool:
    return b'<meta name="generator" content="factloom"' in opening(path)
