"""Files of texts in, one labelled row out for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..common.errors import UsageError
from ..common.running import RunOptions, Spread
from ..corpus.records import ReadOptions
from ..corpus.writing import output_format
from ..jobs.engine import start_engine
from ..jobs.parts import Parts
from ..jobs.staging import stage_queries
from ..model.answers import Request, Tally
from ..model.folder import using_model
from .output import claiming_output
from .searching import answer_chunks


@dataclass(frozen=True)
class Classified:
    tally: Tally
    layouts: list[str]


def classify(
    inputs: Sequence[str],
    folder: Path,
    destination: str,
    request: Request,
    reading: ReadOptions,
    run: RunOptions,
    spread: Spread,
) -> Classified:
    file_format = output_format(destination)
    with (
        using_model(folder) as model,
        claiming_output(destination, inputs, folder) as output,
        start_engine(run, output.work) as engine,
    ):
        staged = stage_queries(inputs, reading, engine.work, model, labelled=False)
        if file_format.max_rows is not None and staged.n_rows > file_format.max_rows:
            raise UsageError(
                f"The input has {staged.n_rows:,} rows, and a sheet holds {file_format.max_rows:,}. "
                "Write to a .csv, .tsv or .parquet file."
            )
        parts = Parts.create(engine.work, model, replace(request, format=file_format.name))
        tally = answer_chunks(engine, model, staged.chunks, parts, spread)
        with output.open() as file:
            parts.join(staged.chunks, file)
    return Classified(tally, staged.layouts)
