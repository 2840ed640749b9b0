"""Parsing TSV, CSV, Hive text and one text a line."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import itemgetter

from .layout import Layout
from .quoting import Split, split_quoted
from .rows import Rows

_DELIMITER_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons"}


def parse_delimited(blocks: Iterable[tuple[int, list[str]]], layout: Layout) -> Iterator[Rows]:
    if layout.quoted:
        found = (
            _from_fields(split, layout) for split in split_quoted(blocks, layout.delimiter, layout.padded)
        )
    else:
        found = (_from_lines(first, lines, layout) for first, lines in blocks)
    return (_read_hive_marks(rows, layout) for rows in found) if layout.format == "hive" else found


def _from_lines(first: int, lines: list[str], layout: Layout) -> Rows:
    numbers = list(range(first, first + len(lines)))
    delimiter, width = layout.delimiter, len(layout.columns)
    if not delimiter:
        return _from_fields(Split(numbers, lines, [[line] for line in lines]), layout)
    if len(delimiter) == 1 and set(map(str.count, lines, repeat(delimiter))) == {width - 1}:
        # One split for the block makes no list a row, which halves the time.
        flat = delimiter.join(lines).split(delimiter)
        cells = {at: flat[at::width] for at in layout.used}
        if _all_are_data(cells, layout):
            return Rows(numbers, cells, lines)
    return _from_fields(Split(numbers, lines, [line.split(delimiter) for line in lines]), layout)


def _from_fields(split: Split, layout: Layout) -> Rows:
    if not split.misquoted and set(map(len, split.fields)) == {len(layout.columns)}:
        cells = {at: list(map(itemgetter(at), split.fields)) for at in layout.used}
        if _all_are_data(cells, layout):
            return Rows(split.lines, cells, split.raw)
    return _fit_each_row(split, layout)


def _all_are_data(cells: dict[int, list[str]], layout: Layout) -> bool:
    """A quick proof that no row is blank or repeats the header."""
    return any(
        all(map(str.strip, values)) and layout.columns[at] not in values for at, values in cells.items()
    )


def _fit_each_row(split: Split, layout: Layout) -> Rows:
    names = list(layout.columns)
    width = len(names)
    n_named = max((at + 1 for at, name in enumerate(names) if name), default=width)
    # A lone column has no other way to write an empty text.
    keeps_blanks = layout.want == "texts" and sum(map(bool, names)) == 1
    may_repeat_header = layout.header_lines > 0 and n_named > 1
    fitted, broken = Split(), {}
    for line, raw, fields in zip(split.lines, split.raw, split.fields, strict=True):
        n_found, cause = len(fields), None
        if not "".join(fields).strip():
            if not keeps_blanks:
                continue
            fields = [layout.delimiter.join(fields) if width == 1 else ""] * width
        elif line in split.misquoted:
            cause = (
                'found a stray quote; expected a quoted field to end with " and to double the quotes inside'
            )
        elif n_found == width:
            cause = (
                "found the header again; expected a row" if may_repeat_header and fields == names else None
            )
        elif n_found > width and layout.open_ended:
            fields = [*fields[: width - 1], _rest_of_row(raw, fields, layout)]
        elif n_found < n_named or "".join(fields[n_named:]).strip():
            cause = _wrong_width(n_found, layout)
        if cause:
            broken[len(fitted.lines)] = cause
            # Only a leading id is sure to be in its place.
            fields = fields[:1] if layout.id == 0 and (n_found > 1 or " " not in raw) else []
        fitted.add(line, raw, fields if len(fields) >= width else fields + [""] * (width - len(fields)))
    cells = {at: list(map(itemgetter(at), fitted.fields)) for at in layout.used}
    return Rows(fitted.lines, cells, fitted.raw, broken)


def _rest_of_row(raw: str, fields: list[str], layout: Layout) -> str:
    last = len(layout.columns) - 1
    if layout.padded and '"' not in raw:
        return raw.split(layout.delimiter, last)[-1].lstrip(" ")
    return layout.delimiter.join(fields[last:])


def _wrong_width(n_found: int, layout: Layout) -> str:
    separators = _DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))
    names = ", ".join(filter(None, layout.columns[:12]))
    return (
        f"found {n_found} field{'s' * (n_found != 1)}; "
        f"expected {len(layout.columns)} ({names}) separated by {separators}"
    )


def _read_hive_marks(rows: Rows, layout: Layout) -> Rows:
    """Hive writes null as \\N, and puts \\x02 between the items of an array."""
    for at, values in rows.cells.items():
        if "\\N" in values:
            rows.cells[at] = ["" if value == "\\N" else value for value in values]
    if layout.label is not None and "\x02" in "".join(labels := rows.cells[layout.label]):
        rows.cells[layout.label] = [[item for item in cell.split("\x02") if item != "\\N"] for cell in labels]
    return rows
