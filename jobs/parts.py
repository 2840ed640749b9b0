"""The finished chunks of a run: the rows and the tally of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import orjson
import xxhash

from .. import __version__
from ..common.publishing import publish
from ..corpus.chunks import Chunk
from ..corpus.writing import format_named
from ..model.answers import Request, Tally
from ..model.stored import Model


@dataclass(frozen=True)
class Parts:
    work: Path
    request: Request
    maker: str  # the model and the code that answer

    @staticmethod
    def create(work: Path, model: Model, request: Request) -> "Parts":
        parts = Parts(work, request, f"{model.manifest.fingerprint} {__version__}")
        publish(work / "request.json", orjson.dumps([request, parts.maker]))
        return parts

    @staticmethod
    def open(work: Path) -> "Parts":
        request, maker = orjson.loads((work / "request.json").read_bytes())
        return Parts(work, Request(**request), maker)

    def path(self, chunk: Chunk) -> Path:
        """Named after all that its bytes depend on, so that no run can take another's part for its own."""
        causes = orjson.dumps([self.maker, self.request, chunk.digest, chunk.first_row])
        return self.work / "parts" / xxhash.xxh3_128_hexdigest(causes)

    def save(self, chunk: Chunk, rows: bytes, tally: Tally) -> None:
        publish(self.path(chunk), rows)
        publish(self.path(chunk).with_suffix(".tally"), tally.to_json())  # last: it marks the chunk as done

    def finished(self, chunks: Sequence[Chunk]) -> dict[int, Tally]:
        """The tallies, by chunk number, that an earlier attempt left."""
        present = {path.name for path in (self.work / "parts").glob("*.tally")}
        paths = {chunk.number: self.path(chunk).with_suffix(".tally") for chunk in chunks}
        return {
            number: Tally.from_json(path.read_bytes())
            for number, path in paths.items()
            if path.name in present
        }

    def join(self, chunks: Sequence[Chunk], output: BinaryIO) -> None:
        assert self.request.format is not None
        rows = (self.path(chunk).read_bytes() for chunk in chunks)
        names = self.request.column_names
        numeric = [name for name in names if name.startswith("confidence")]
        format_named(self.request.format).join_parts(names, rows, output, numeric=numeric)
