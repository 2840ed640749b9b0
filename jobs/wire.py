"""What passes between tasks: a line is a JSON key and one block of thousands of rows, in base64."""

from typing import Any

import numpy as np
import orjson
import pybase64

from ..common.arrays import Array, B, Bundle, flatten, rebuild

Pair = tuple[Any, bytes]


class BlockProtocol:
    def read(self, line: bytes) -> Pair:
        key, _, value = line.removesuffix(b"\n").partition(b"\t")
        return orjson.loads(key), pybase64.b64decode(value, validate=True)

    def write(self, key: Any, value: bytes) -> bytes:
        return orjson.dumps(key) + b"\t" + pybase64.b64encode(value)


class TaskProtocol:
    """A line of the first step's input: the JSON of one task."""

    def read(self, line: bytes) -> tuple[None, Any]:
        return None, orjson.loads(line.rpartition(b"\t")[2])  # Hadoop puts the line's offset before it


def encode(bundle: Bundle) -> bytes:
    """A JSON line that describes the arrays, and then their bytes."""
    header, bodies = [], []
    for _, array in flatten(bundle):
        narrow = _narrowed(array)
        header.append((array.dtype.str, narrow.dtype.str, array.shape))
        bodies.append(narrow.tobytes())
    return b"".join([orjson.dumps(header), b"\n", *bodies])


def decode(kind: type[B], block: bytes) -> B:
    offset = block.index(b"\n") + 1
    header = iter(orjson.loads(block[:offset]))

    def next_array(_name: str) -> Array:
        nonlocal offset
        dtype, narrow_dtype, shape = next(header)
        narrow = np.frombuffer(block, narrow_dtype, int(np.prod(shape)), offset)
        offset += narrow.nbytes
        return narrow.astype(dtype).reshape(shape)

    return rebuild(kind, next_array)


def _narrowed(array: Array) -> Array:
    """Most counts and positions are small, and the shuffle costs by the byte."""
    if array.dtype.kind not in "iu" or array.itemsize == 1 or not array.size or array.min() < 0:
        return array
    return array.astype(np.min_scalar_type(array.max()), copy=False)
