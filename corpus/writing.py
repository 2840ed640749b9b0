"""Output formats. Tasks encode parts side by side, and one process joins them in order."""

import codecs
import gzip
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, cast

from ..common.errors import UsageError
from .formats import text_output, typed_output
from .formats.text_output import Columns, join_under_header

_Join = Callable[[Sequence[str], Iterable[bytes], BinaryIO, Collection[str]], None]


@dataclass(frozen=True)
class OutputFormat:
    """One way to write rows. `max_rows` leaves out the header."""

    name: str
    _encode: Callable[[Columns], bytes]
    _join: _Join
    max_rows: int | None = None

    def encode_part(self, columns: Columns) -> bytes:
        """Encode some rows, given by column in the header's order. None is an empty cell."""
        return self._encode(columns)

    def join_parts(
        self, names: Sequence[str], parts: Iterable[bytes], out: BinaryIO, *, numeric: Collection[str] = ()
    ) -> None:
        """Write the header and the parts. `numeric` names columns that are numbers even if wholly empty."""
        self._join(names, parts, out, numeric)


def _join_gzipped(
    join: _Join, names: Sequence[str], parts: Iterable[bytes], out: BinaryIO, numeric: Collection[str]
) -> None:
    # With no name and no time in its header, the same rows give the same bytes.
    with gzip.GzipFile(filename="", mode="wb", compresslevel=4, fileobj=out, mtime=0) as packed:
        join(names, parts, cast(BinaryIO, packed), numeric)


_TEXT_FORMATS = [
    OutputFormat("tsv", text_output.encode_tsv, partial(join_under_header, text_output.encode_tsv, b"")),
    # Without a byte-order mark, Excel reads a CSV in the local code page.
    OutputFormat(
        "csv", text_output.encode_csv, partial(join_under_header, text_output.encode_csv, codecs.BOM_UTF8)
    ),
    OutputFormat("jsonl", text_output.encode_json_lines, partial(join_under_header, None, b"")),
    OutputFormat("json", text_output.encode_json_lines, text_output.join_json_array),
]
OUTPUT_FORMATS = {
    each.name: each
    for each in [
        *_TEXT_FORMATS,
        *(OutputFormat(f"{f.name}.gz", f._encode, partial(_join_gzipped, f._join)) for f in _TEXT_FORMATS),
        OutputFormat("parquet", typed_output.encode_columns, typed_output.join_parquet),
        OutputFormat(
            "xlsx", typed_output.encode_sheet_columns, typed_output.join_sheet, typed_output.MAX_SHEET_ROWS
        ),
    ]
}
_OTHER_SPELLINGS = {"ndjson": "jsonl", "pq": "parquet"}
# Other programs would trust these endings and fail on TSV.
_NOT_WRITTEN = ("xls", "xlsm", "ods", "zip", "bz2", "xz", "zst", "parquet.gz", "xlsx.gz")


def output_format(path: str) -> OutputFormat:
    """Choose by the file's ending. Any other ending, and "-" for standard output, is TSV."""
    lowered = path.lower()
    packing = ".gz" if lowered.endswith(".gz") else ""
    ending = PurePath(lowered.removesuffix(".gz")).suffix[1:]
    name = _OTHER_SPELLINGS.get(ending, ending) + packing
    if name in _NOT_WRITTEN:
        raise UsageError(
            f"Cannot write a .{name} file. End the output's name in .{', .'.join(OUTPUT_FORMATS)}."
        )
    return OUTPUT_FORMATS.get(name, OUTPUT_FORMATS["tsv" + packing])


def format_named(name: str) -> OutputFormat:
    """Look a format up by its `name`, which is how a task is told of it."""
    return OUTPUT_FORMATS[name]
