"""Running KnnJob over a manifest of chunks, for `classify` and `evaluate`."""

from collections.abc import Sequence
from functools import partial

from ..common.parallel import run_all
from ..common.progress import progress
from ..common.running import Spread
from ..corpus.chunks import Chunk
from ..jobs.engine import Engine
from ..jobs.knn_job import KnnJob
from ..jobs.parts import Parts
from ..model.answers import Tally
from ..model.predicting import warm_up
from ..model.stored import Model

_LOCAL_WAVE = (
    16  # chunks for each worker: enough to outweigh starting Python, few enough to bound the shuffle
)


def answer_chunks(
    engine: Engine, model: Model, chunks: Sequence[Chunk], parts: Parts, spread: Spread
) -> Tally:
    """Answer the chunks that are not finished yet, one job for each wave of them, and add up all tallies."""
    arguments = (
        f"--model={model.generation}",
        f"--nodes={min(spread.nodes or 1, model.n_shards)}",
        f"--fan-in={spread.fan_in}",
    )
    tallies = parts.finished(chunks)
    waiting = [chunk for chunk in chunks if chunk.number not in tallies]
    workers = engine.options.workers
    # Inline, each worker runs whole jobs of one chunk: no step waits for another, and the shuffle is tiny.
    is_inline = engine.options.runner == "inline"
    wave, jobs_at_once = (1, workers) if is_inline else (_LOCAL_WAVE * workers, 1)
    if is_inline and len(waiting) > 1:
        warm_up(model)

    def run_wave(first: int) -> dict[int, Tally]:
        job = engine.job(KnnJob, *arguments, workers=workers // jobs_at_once)
        return job.launch(waiting[first : first + wave], None)

    with progress("Classifying", sum(chunk.n_rows for chunk in waiting), "rows") as advance:
        for finished in run_all(
            [partial(run_wave, first) for first in range(0, len(waiting), wave)], jobs_at_once
        ):
            tallies |= finished
            advance(sum(tally.statuses.total() for tally in finished.values()))
    total = Tally()
    for chunk in chunks:
        total.add(tallies[chunk.number])
    return total
