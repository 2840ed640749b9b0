"""Bytes to text and lines, strictly."""

import codecs
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from ...common.errors import InputError
from .limits import MAX_ROW_CHARS

# Small blocks stay in the processor's cache through the passes over them.
BLOCK_BYTES = 1 << 16
HEAD_BYTES = 200_000

_DETECTED = ("utf-8", "utf-8-sig", "gb18030", "big5hkscs", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Offered so that Japanese and Korean files are not taken for Chinese, and then refused.
_LOOKALIKES = ("cp932", "cp949")
# GB18030 decodes most damaged Big5 and some damaged UTF-8, scoring below this. Two common words score above.
_LEAST_CONFIDENCE = 0.015


def detect_encoding(head: bytes) -> str:
    """Name the encoding of a file's first bytes. What is none of ours has to pass as UTF-8."""
    import chardet

    candidates = _DETECTED + _LOOKALIKES
    found = chardet.detect(head, include_encodings=candidates, compat_names=False, no_match_encoding=None)
    name = found["encoding"]
    return name if name in _DETECTED and found["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def text_blocks(stream: BinaryIO, encoding: str, source: str) -> Iterator[str]:
    """Decode a stream piece by piece, with every line end as "\\n" and without byte-order marks."""
    decoder = codecs.getincrementaldecoder(encoding)()
    n_lines, held, at_start, at_end = 0, "", True, False
    while not at_end:
        data = stream.read(BLOCK_BYTES)
        at_end = not data
        state = decoder.getstate()
        try:
            text = held + decoder.decode(data, final=at_end)
        except UnicodeError as error:
            decoder.setstate(state)
            line = n_lines + _unify_line_ends(held + _valid_start(decoder, data)).count("\n") + 1
            found = (
                error.object[error.start : error.end] if isinstance(error, UnicodeDecodeError) else data[:2]
            )
            raise InputError(
                f"{source}, line {line}: the bytes {found.hex(' ')} are not valid {encoding}. "
                "Repair the line, or name the file's encoding with --encoding, such as utf-8, gb18030, big5, "
                "utf-16-le or cp1252."
            ) from None
        # The "\n" of a "\r\n" may be in the next block.
        held = "\r" if text.endswith("\r") and not at_end else ""
        text = _unify_line_ends(text.removesuffix(held))
        if "\ufeff" in text:  # files joined with `cat` have one at each seam
            text = (text.removeprefix("\ufeff") if at_start else text).replace("\n\ufeff", "\n")
        if text:
            n_lines += text.count("\n")
            at_start = text.endswith("\n")
            yield text


def line_blocks(texts: Iterable[str], source: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of a first line and some whole lines, leaving out the first `skip`."""
    first, n_held = 1, 0
    held: list[str] = []
    for text in texts:
        *lines, rest = text.split("\n")
        if n_held + len(lines[0] if lines else rest) > MAX_ROW_CHARS:
            raise InputError(
                f"{source}, line {first}: longer than the limit of {MAX_ROW_CHARS:,} characters."
            )
        if lines:
            lines[0] = "".join([*held, lines[0]])
            held, n_held = [], 0
            n_skipped = max(0, skip + 1 - first)
            if n_skipped < len(lines):
                yield first + n_skipped, lines[n_skipped:]
            first += len(lines)
        held.append(rest)
        n_held += len(rest)
    if n_held and first > skip:
        yield first, ["".join(held)]


def _unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _valid_start(decoder: codecs.IncrementalDecoder, data: bytes) -> str:
    pieces = []
    for at in range(len(data)):
        try:
            pieces.append(decoder.decode(data[at : at + 1]))
        except UnicodeError:
            break
    return "".join(pieces)
