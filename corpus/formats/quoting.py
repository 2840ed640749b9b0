"""CSV's quoted fields, which may span lines. A stray quote costs its own line and no other."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from .limits import MAX_ROW_CHARS, MAX_TEXT_CHARS


@dataclass
class Split:
    """Rows cut into fields, each with its first line and its text as written."""

    lines: list[int] = field(default_factory=list)
    raw: list[str] = field(default_factory=list)
    fields: list[list[str]] = field(default_factory=list)
    misquoted: set[int] = field(default_factory=set)  # lines

    def add(self, line: int, raw: str, fields: list[str]) -> None:
        self.lines.append(line)
        self.raw.append(raw)
        self.fields.append(fields)


def split_quoted(blocks: Iterable[tuple[int, list[str]]], delimiter: str, padded: bool) -> Iterator[Split]:
    """Split blocks of lines, carrying a field that is still open over to the next block."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARS))
    dialect = type(
        "Strict", (csv.excel,), {"delimiter": delimiter, "skipinitialspace": padded, "strict": True}
    )
    held: list[str] = []
    first = 1
    for number, new in chain(blocks, [(0, [])]):
        first = first if held else number
        lines = held + new
        if (fields := _one_row_a_line(lines, dialect)) is not None:
            split, held = Split(list(range(first, first + len(lines))), lines, fields), []
        else:
            split, held = _row_by_row(first, lines, dialect, more_follows=bool(new))
        first += len(lines) - len(held)
        if split.lines:
            yield split


def _one_row_a_line(lines: list[str], dialect: type[csv.Dialect]) -> list[list[str]] | None:
    try:
        fields = list(csv.reader(lines, dialect))
    except csv.Error:
        return None
    return fields if len(fields) == len(lines) else None


def _row_by_row(
    first: int, lines: list[str], dialect: type[csv.Dialect], *, more_follows: bool
) -> tuple[Split, list[str]]:
    split, start = Split(), 0
    while start < len(lines):
        base = start
        reader = csv.reader((lines[at] + "\n" for at in range(base, len(lines))), dialect)
        try:
            for fields in reader:
                stop = base + reader.line_num
                split.add(first + start, "\n".join(lines[start:stop]), fields)
                start = stop
        except csv.Error as error:
            is_open = "unexpected end" in str(error)
            if is_open and more_follows and sum(map(len, lines[start:])) + len(lines) <= 2 * MAX_TEXT_CHARS:
                return split, lines[start:]
            # The lines that the quote swallowed are taken singly: trying each as a new start is quadratic.
            stop = max(start + 1, base + reader.line_num - 1)
            for at in range(start, stop):
                alone = _one_row_a_line([lines[at]], dialect)
                split.add(first + at, lines[at], alone[0] if alone else lines[at].split(dialect.delimiter))
                if not alone:
                    split.misquoted.add(first + at)
            start = stop
    return split, []
