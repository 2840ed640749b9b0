"""JSON Lines, and JSON arrays read one element at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any

import orjson

from ...common.errors import InputError
from .columns import name_columns
from .layout import Layout, Request
from .limits import MAX_ROW_CHARS
from .rows import Rows

# Slower than orjson, but keeps a number's spelling and takes the NaN that Python writes for a gap.
_EXACT = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
_SPACE = re.compile(r"\s*")
_ELEMENTS_A_BLOCK = 1000


def settle_json(format_name: str, lines: list[str], request: Request) -> Layout:
    """Settle the fields from the first rows, each given as JSON text."""
    parsed = [_parse_row(line) for line in lines if line.strip()]
    names = list(dict.fromkeys(name for row, _ in parsed for name in row))
    if not names and (cause := next((cause for _, cause in parsed if cause), None)):
        raise InputError(f"{request.source}, line 1: {cause}. If this is not JSON, use --format.")
    if not parsed:
        return Layout(format_name, request.want, ())
    return name_columns(format_name, names, request)


def with_late_fields(layout: Layout) -> Layout:
    """Look for `id` and `pinned` even if the first rows had none: JSON may leave out what is empty."""
    if layout.id is None and "id" not in layout.columns:
        layout = replace(layout, columns=(*layout.columns, "id"), id=len(layout.columns))
    if layout.want == "labelled" and layout.pinned is None and "pinned" not in layout.columns:
        layout = replace(layout, columns=(*layout.columns, "pinned"), pinned=len(layout.columns))
    return layout


def parse_json_lines(blocks: Iterable[tuple[int, list[str]]], layout: Layout) -> Iterator[Rows]:
    for first, lines in blocks:
        numbers = list(range(first, first + len(lines)))
        if not all(map(str.strip, lines)):
            numbers = [number for number in numbers if lines[number - first].strip()]
            lines = [line for line in lines if line.strip()]
        yield _rows(numbers, lines, layout)


def parse_json_array(texts: Iterable[str], layout: Layout, source: str) -> Iterator[Rows]:
    numbers: list[int] = []
    lines: list[str] = []
    n_chars = 0
    for number, element in _elements(texts, source):
        numbers.append(number)
        lines.append(element)
        n_chars += len(element)
        if len(lines) == _ELEMENTS_A_BLOCK or n_chars > MAX_ROW_CHARS // 16:
            yield _rows(numbers, lines, layout)
            numbers, lines, n_chars = [], [], 0
    yield _rows(numbers, lines, layout)


def first_elements(texts: Iterable[str], source: str) -> list[str]:
    found, n_chars = [], 0
    for _, element in islice(_elements(texts, source), _ELEMENTS_A_BLOCK):
        found.append(element)
        if (n_chars := n_chars + len(element)) > MAX_ROW_CHARS // 16:
            break
    return found


def _rows(numbers: list[int], lines: list[str], layout: Layout) -> Rows:
    broken: dict[int, str] = {}
    try:
        # One call for the block is twice as fast as one a line.
        objects = orjson.loads("[" + ",\n".join(lines) + "]")
        cells = _cells(objects, layout)
        # orjson would turn the label 1.10 into 1.1, and a very long id into a float.
        is_exact = len(objects) == len(lines) and all(map(_is_exact, cells.values()))
    except (ValueError, TypeError):
        is_exact = False
    if not is_exact:
        parsed = list(map(_parse_row, lines))
        objects = [row for row, _ in parsed]
        broken = {at: cause for at, (_, cause) in enumerate(parsed) if cause}
        cells = _cells(objects, layout)
    if layout.text is not None and None in cells[layout.text]:
        name = layout.columns[layout.text]
        for at, row in enumerate(objects):
            if name not in row:
                broken.setdefault(at, f"found the fields {list(row)[:12]}; expected {name!r} among them")
    return Rows(numbers, cells, lines, broken)


def _cells(objects: list[Any], layout: Layout) -> dict[int, list[Any]]:
    return {at: list(map(dict.get, objects, repeat(layout.columns[at]))) for at in layout.used}


def _is_exact(values: list[Any]) -> bool:
    kinds = set(map(type, values))
    if list in kinds:
        lists = values if len(kinds) == 1 else [value for value in values if isinstance(value, list)]
        kinds = (kinds - {list}) | set(map(type, chain.from_iterable(lists)))
    return kinds.isdisjoint((float, dict, list))


def _parse_row(line: str) -> tuple[dict[str, Any], str | None]:
    try:
        value = _EXACT.decode(line)
        orjson.dumps(value)
    except json.JSONDecodeError as error:
        return {}, f"found invalid JSON ({error.msg}: column {error.colno}); expected one object"
    except (RecursionError, orjson.JSONEncodeError) as error:
        found = "half of a surrogate pair" if "surrogate" in str(error) else "nesting past 250 levels"
        return {}, f"found {found}; expected valid, shallow JSON"
    if line.lstrip().startswith('"'):
        return {"text": value}, None
    if not isinstance(value, dict):
        return {}, f"found {'a list' if isinstance(value, list) else 'a lone value'}; expected a JSON object"
    return value, None


def _elements(texts: Iterable[str], source: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each element of an array, or of each value in a series."""
    window = _Window(iter(texts), source)
    while mark := window.peek():
        if mark != "[":
            yield window.line, window.take_value()
            continue
        window.advance(window.at + 1)
        while window.peek() != "]":
            yield window.line, window.take_value()
            if window.peek() == ",":
                window.advance(window.at + 1)
            elif window.peek() != "]":
                raise window.fault("expected a comma or the closing bracket")
        window.advance(window.at + 1)


class _Window:
    """The unread text of a JSON document, refilled as it is used."""

    def __init__(self, texts: Iterator[str], source: str) -> None:
        self.texts, self.source = texts, source
        self.text, self.at, self.line = "", 0, 1

    def peek(self) -> str:
        """Skip spaces and return the next character, or "" at the end."""
        while True:
            if space := _SPACE.match(self.text, self.at):
                self.advance(space.end())
            if self.at < len(self.text) or not self._refill():
                return self.text[self.at : self.at + 1]

    def take_value(self) -> str:
        while True:
            try:
                _, end = _EXACT.raw_decode(self.text, self.at)
            except RecursionError:
                raise self.fault("nested past 250 levels") from None
            except json.JSONDecodeError as error:
                was_cut = error.pos > len(self.text) - 16 or error.msg.startswith("Unterminated")
                if was_cut and len(self.text) - self.at > MAX_ROW_CHARS:
                    raise self.fault(
                        f"a row is longer than the limit of {MAX_ROW_CHARS:,} characters"
                    ) from None
                if was_cut and self._refill():
                    continue
                self.advance(error.pos)
                raise self.fault(error.msg) from None
            if end < len(self.text) or not self._refill():
                value = self.text[self.at : end]
                self.advance(end)
                return value

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def fault(self, cause: str) -> InputError:
        found = repr(self.text[self.at : self.at + 20]) if self.at < len(self.text) else "the end of the file"
        return InputError(f"{self.source}, line {self.line}: invalid JSON at {found}: {cause}.")

    def _refill(self) -> bool:
        # Doubling keeps the retries on a long value linear.
        rest, added, n_added = self.text[self.at :], [], 0
        while n_added <= len(rest) and (text := next(self.texts, "")):
            added.append(text)
            n_added += len(text)
        if added:
            self.text, self.at = "".join([rest, *added]), 0
        return bool(added)
