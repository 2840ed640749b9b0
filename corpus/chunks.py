"""Chunks: the unit of parallelism, of order and of resuming on every runner."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import orjson
import xxhash

from .records import Records


@dataclass(frozen=True)
class Chunk:
    number: int
    path: str
    first_row: int  # how many rows come before it
    n_rows: int
    digest: str  # differs whenever the rows might

    def read(self) -> Records:
        return Records(**orjson.loads(Path(self.path).read_bytes()))


def stage(batches: Iterable[Records], folder: Path) -> Iterator[Chunk]:
    """Save each batch as a chunk.

    Parsing once, in the driver, reports a malformed file before any work is done, lets any format and
    encoding be split, and keeps a run safe from an input that changes under it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    first_row = 0
    for number, records in enumerate(batches):
        data = orjson.dumps(records)
        path = folder / f"{number:08d}.json"
        path.write_bytes(data)
        yield Chunk(number, str(path), first_row, len(records), xxhash.xxh3_128_hexdigest(data))
        first_row += len(records)
