"""Parquet, read a few thousand rows at a time and only in the columns used."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...common.errors import InputError
from .columns import name_columns
from .layout import Layout, Request
from .rows import Rows

_BLOCK_ROWS = 4096
_BLOCK_BYTES = 1 << 23


def settle_parquet(stream: BinaryIO, request: Request) -> Layout:
    with _reporting(request.source):
        names = pq.ParquetFile(stream).schema_arrow.names
    return name_columns("parquet", names, request)


def parse_parquet(
    stream: BinaryIO, layout: Layout, source: str, row_groups: Sequence[int] | None = None
) -> Iterator[Rows]:
    """Rows are numbered from the start of the file, whichever groups are read."""
    names = {at: layout.columns[at] for at in layout.used}
    with _reporting(source):
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        next_first = 1
        for group in range(file.num_row_groups):
            sizes = file.metadata.row_group(group)
            first, next_first = next_first, next_first + sizes.num_rows
            if row_groups is not None and group not in row_groups:
                continue
            n_rows = max(1, min(_BLOCK_ROWS, _BLOCK_BYTES * sizes.num_rows // (sizes.total_byte_size + 1)))
            for batch in file.iter_batches(n_rows, [group], list(names.values()), use_threads=False):
                broken: dict[int, str] = {}
                cells = {at: _values(batch.column(name), broken) for at, name in names.items()}
                if len(broken) > max(1, batch.num_rows // 10):
                    raise InputError(
                        f"{source}, row {first + min(broken)}: many texts here are not UTF-8. Write the file "
                        "again in UTF-8; --encoding does not apply to Parquet."
                    )
                yield Rows(list(range(first, first + batch.num_rows)), cells, broken=broken)
                first += batch.num_rows


def _values(column: Any, broken: dict[int, str]) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    # Hive and Impala store strings as unmarked bytes; float32 would gain digits as a Python float.
    if column.type in (pa.binary(), pa.large_binary()) or pa.types.is_temporal(column.type):
        column = column.cast(pa.string(), safe=False)
    elif column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        values: list[Any] = column.to_pylist()
    except UnicodeDecodeError:
        stored = [value or b"" for value in column.cast(pa.large_binary()).to_pylist()]
        values = [value.decode(errors="replace") for value in stored]
        for at in (at for at, value in enumerate(values) if value.encode() != stored[at]):
            broken[at] = "found bytes that are not valid utf-8"
    return values


@contextmanager
def _reporting(source: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeError, KeyError) as error:
        raise InputError(f"{source}: cannot be read as Parquet: {error}") from None
