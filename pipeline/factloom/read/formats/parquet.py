"""Parquet files, with a document for each row."""

import io
from typing import Any

from factloom.read.limits import check_unpacked
from factloom.read.parts import SNIFFED_BYTES, BadPart, File, Format, Parts, Row, Table
from factloom.read.rows import documents_of


def read_parquet(file: File) -> Parts:
    return documents_of(_tables(file)[0].rows, file.options)


def _tables(file: File) -> list[Table]:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(io.BytesIO(file.data))
    footer = table.metadata
    check_unpacked(len(file.data), sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups)))
    rows: list[Row | BadPart] = [
        Row(
            f"row {number}",
            {name: _readable(value) for name, value in fields.items() if not name.startswith("__index")},
        )
        for number, fields in enumerate(table.read().to_pylist(), 1)
    ]
    return [Table("", [name for name in table.schema_arrow.names if not name.startswith("__index")], rows)]


def _readable(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


FORMAT = Format(
    read_parquet,
    (".parquet",),
    lambda data, _: data.startswith(b"PAR1") and b"\0" in data[:SNIFFED_BYTES],
    tables=_tables,
)
