"""Each table as a Parquet file."""

from pathlib import Path

import pyarrow as pa

from factloom.query.tables import TABLE_NAMES, arrow_table
from factloom.query.view import View

_MARK = {b"generator": b"factloom"}


def render(view: View) -> tuple[dict[str, bytes], list[str]]:
    import pyarrow.parquet

    files = {}
    for name in TABLE_NAMES:
        sink = pa.BufferOutputStream()
        pyarrow.parquet.write_table(arrow_table(view, name).replace_schema_metadata(_MARK), sink, compression="zstd")
        files[f"{name}.parquet"] = sink.getvalue().to_pybytes()
    return files, []


def is_own(path: Path) -> bool:
    import pyarrow.parquet

    try:
        return bool(pyarrow.parquet.read_schema(path).metadata == _MARK)
    except pa.ArrowInvalid:
        return False
