"""Reading one binary stream in two steps: settle its layout once, then parse all or part of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from ..common.errors import InputError
from .formats import fasttext, json_rows, pages
from .formats.columns import name_columns
from .formats.decoding import BLOCK_BYTES, detect_encoding, line_blocks, text_blocks
from .formats.delimited import parse_delimited
from .formats.delimiters import settle_delimited
from .formats.layout import Layout, Request
from .formats.rows import Rows, in_batches, to_records
from .records import Records

_SAMPLE_LINES = 1000
_SAMPLE_CHARS = 1 << 20
_COMPRESSED_ENDING = re.compile(r"\.(gz|bz2|xz|zst|zip)$")
_FORMAT_BY_ENDING = {
    ".tsv": "tsv",
    ".tab": "tsv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
    ".html": "html",
    ".htm": "html",
}
_FORMAT_BY_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_JSON_ARRAY = re.compile(r'\s*\[\s*(\{\s*"|"(?:[^"\\\n]|\\.)*+"\s*[,\]]|\]\s*$)')
_JSON_OBJECT = re.compile(r'\s*\{\s*"(?:[^"\\\n]|\\.)*+"\s*:')


def format_by_ending(name: str) -> str | None:
    return _FORMAT_BY_ENDING.get(PurePath(_COMPRESSED_ENDING.sub("", name.lower())).suffix)


def settle_layout(stream: BinaryIO, request: Request) -> Layout:
    """Settle a layout from the start of a seekable, uncompressed stream, and leave the stream at its start.

    A file with no rows may get a layout with no columns, which parses to nothing.
    """
    head = stream.read(BLOCK_BYTES)
    stream.seek(0)
    named = request.options.format or format_by_ending(request.source)
    binary = request.options.format or _FORMAT_BY_MAGIC.get(head[:4]) or (named == "parquet" and named)
    if not head:
        layout = Layout("lines", request.want, (), encoding="utf-8")
    elif binary == "parquet":
        from .formats.parquet import settle_parquet

        layout = settle_parquet(stream, request)
    elif binary == "xlsx":
        from .formats.workbook import settle_workbook

        layout = settle_workbook(stream, request)
    else:
        encoding = request.options.encoding or detect_encoding(head)
        layout = replace(_settle_text(stream, encoding, named, request), encoding=encoding)
    stream.seek(0)
    return layout


def parse_stream(
    stream: BinaryIO,
    layout: Layout,
    source: str,
    *,
    batch_rows: int,
    batch_chars: int,
    at_start: bool = True,
    row_groups: Sequence[int] | None = None,
) -> Iterator[Records]:
    """Parse a stream to its end. Text formats need only its `read`.

    For a range of whole lines from inside a file (see `Layout.splits_at_lines`), pass `at_start=False`: no
    header is skipped, and lines count from the range's start. `row_groups` picks parts of a Parquet file.
    """
    if not layout.columns:
        return iter(())
    read_as = json_rows.with_late_fields(layout) if layout.format in ("json", "jsonl") else layout
    found = _parse_rows(stream, read_as, source, at_start, row_groups)
    blocks = (to_records(rows, read_as, source) for rows in found)
    if read_as is not layout:
        blocks = (
            replace(
                block, layout=layout.describe(), has_pinned=layout.pinned is not None or bool(block.pinned)
            )
            for block in blocks
        )
    return in_batches(blocks, batch_rows, batch_chars)


def _settle_text(stream: BinaryIO, encoding: str, named: str | None, request: Request) -> Layout:
    def texts() -> Iterator[str]:
        stream.seek(0)
        return text_blocks(stream, encoding, request.source)

    format_name = request.options.format
    if format_name is None and not request.options.delimiter:
        format_name = _recognise(next(texts(), ""), named)
    match format_name:
        case "json":
            return json_rows.settle_json("json", json_rows.first_elements(texts(), request.source), request)
        case "html" | "document":
            return name_columns(format_name, ("id", "text"), request)
        case "fasttext":
            return name_columns(format_name, fasttext.COLUMNS, request)
        case "lines":
            return name_columns(format_name, ("id" if request.want == "ids" else "text",), request)
    lines = _first_lines(texts(), request.source)
    if format_name == "jsonl":
        return json_rows.settle_json("jsonl", lines, request)
    if not any(map(str.strip, lines)):
        if request.want == "texts":
            return name_columns("lines", ("text",), request)
        if not any(text.strip() for text in texts()):
            return Layout("lines", request.want, ())
        raise InputError(f"{request.source}: the first {len(lines):,} lines are empty; expected rows there.")
    return settle_delimited(lines, named, request)


def _recognise(start: str, named: str | None) -> str | None:
    """Tell the format from the text, as endings often lie. None is a table or plain lines."""
    lines = [line.strip() for line in start.split("\n", 100)[:100] if line.strip()]
    if named == "html" or pages.HTML_START.match(start):
        return "html"
    if _JSON_ARRAY.match(start) and (
        named in ("json", "jsonl") or not lines[-1].startswith("[") or len(lines) == 1
    ):
        return "json"
    if named in ("json", "jsonl") or _JSON_OBJECT.match(start):
        spans_lines = bool(lines) and (lines[0] in ("{", "[") or lines[0].endswith((",", "[", "{")))
        return (
            "json"
            if spans_lines and not (lines[1:] and lines[1].startswith('{"') and lines[1].endswith("}"))
            else "jsonl"
        )
    marked = [bool(fasttext.LABEL.search(line)) for line in lines]
    if named != "csv" and marked and (marked[0] or ("\t" not in lines[0] and sum(marked) > len(marked) / 2)):
        return "fasttext"
    return None


def _first_lines(texts: Iterator[str], source: str) -> list[str]:
    lines: list[str] = []
    for _, block in line_blocks(texts, source):
        lines += block
        if len(lines) >= _SAMPLE_LINES or (len(lines) > 2 and sum(map(len, lines)) >= _SAMPLE_CHARS):
            break
    return lines[:_SAMPLE_LINES]


def _parse_rows(
    stream: BinaryIO, layout: Layout, source: str, at_start: bool, row_groups: Sequence[int] | None
) -> Iterator[Rows]:
    texts = text_blocks(stream, layout.encoding, source)
    blocks = line_blocks(texts, source, skip=layout.header_lines if at_start else 0)
    match layout.format:
        case "parquet":
            from .formats.parquet import parse_parquet

            return parse_parquet(stream, layout, source, row_groups)
        case "xlsx":
            from .formats.workbook import parse_workbook

            return parse_workbook(stream, layout, source)
        case "html" | "document":
            text = pages.read_page(stream, source, layout.encoding, is_html=layout.format == "html")
            return iter([Rows([1], {0: [source], 1: [text]})])
        case "json":
            return json_rows.parse_json_array(texts, layout, source)
        case "jsonl":
            return json_rows.parse_json_lines(blocks, layout)
        case "fasttext":
            return fasttext.parse_fasttext(blocks, layout)
    return parse_delimited(blocks, layout)
