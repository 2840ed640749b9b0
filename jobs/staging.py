"""From the user's files to a manifest of chunks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.errors import InputError
from ..common.progress import progress
from ..corpus.chunks import Chunk, stage
from ..corpus.reading import read_records
from ..corpus.records import ReadOptions, Records
from ..model.stored import Model

# Larger training chunks combine more counts before the shuffle; smaller query chunks share out more evenly.
TRAINING_ROWS, TRAINING_CHARACTERS = 40_000, 2_000_000
QUERY_ROWS, QUERY_CHARACTERS = 16_384, 500_000
_NEIGHBOURS_PER_CHUNK = 1_000_000
_MOST_NAMED = 10


@dataclass(frozen=True)
class Staged:
    chunks: list[Chunk]
    layouts: list[str]  # how the files were read, for the summary

    @property
    def n_rows(self) -> int:
        return sum(chunk.n_rows for chunk in self.chunks)


def stage_training(inputs: Sequence[str], options: ReadOptions, work: Path) -> Staged:
    batches = read_records(
        inputs, options, want="labelled", batch_rows=TRAINING_ROWS, batch_chars=TRAINING_CHARACTERS
    )
    return _stage(refusing_broken(batches), inputs, work)


def stage_queries(
    inputs: Sequence[str], options: ReadOptions, work: Path, model: Model, *, labelled: bool
) -> Staged:
    rows = min(QUERY_ROWS, _NEIGHBOURS_PER_CHUNK // min(model.settings.k, model.n_rows))
    batches = read_records(
        inputs,
        options,
        want="labelled" if labelled else "texts",
        batch_rows=rows,
        batch_chars=QUERY_CHARACTERS,
    )
    return _stage(refusing_broken(batches) if labelled else batches, inputs, work)


def refusing_broken(batches: Iterable[Records]) -> Iterator[Records]:
    faults: list[str] = []
    n_broken = 0
    for records in batches:
        n_broken += len(records.broken)
        faults += records.faults(_MOST_NAMED - len(faults))
        if not n_broken:
            yield records
    if n_broken:
        more = [f"and {n_broken - len(faults):,} more"] if n_broken > len(faults) else []
        rows = "1 row" if n_broken == 1 else f"{n_broken:,} rows"
        raise InputError("\n  ".join([f"{rows} cannot be read. Mend or remove:", *faults, *more]))


def _stage(batches: Iterable[Records], inputs: Sequence[str], work: Path) -> Staged:
    layouts: dict[str, None] = {}

    def watched() -> Iterator[Records]:
        with progress("Reading", None, "rows") as advance:
            for records in batches:
                layouts[records.layout] = None
                advance(len(records))
                yield records

    chunks = list(stage(watched(), work / "chunks"))
    if not chunks:
        raise InputError(f"There are no rows in {', '.join(inputs)}. Nothing was written.")
    return Staged(chunks, list(layouts))
