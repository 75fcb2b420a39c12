"""Writing the graph out for other tools."""

from pathlib import Path

from factloom.errors import UsageError
from factloom.query.tables import export_parquet
from factloom.query.view import View
from factloom.results import FilesResult


def export(view: View, dest: Path, format: str) -> FilesResult:
    if format != "parquet":
        raise UsageError(f"there is no export format {format!r}; use parquet")
    return FilesResult(files=list(map(str, export_parquet(view, dest))))
