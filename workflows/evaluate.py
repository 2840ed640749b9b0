"""Classify labelled files, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.running import RunOptions, Spread
from ..corpus.records import ReadOptions
from ..jobs.engine import start_engine
from ..jobs.parts import Parts
from ..jobs.staging import stage_queries
from ..model.answers import Request
from ..model.folder import using_model
from .metrics import Metrics, measure
from .output import temporary_work
from .searching import answer_chunks


@dataclass(frozen=True)
class Evaluated:
    metrics: Metrics
    layouts: list[str]


def evaluate(
    inputs: Sequence[str], folder: Path, top: int, reading: ReadOptions, run: RunOptions, spread: Spread
) -> Evaluated:
    with using_model(folder) as model, temporary_work() as work, start_engine(run, work) as engine:
        staged = stage_queries(inputs, reading, engine.work, model, labelled=True)
        parts = Parts.create(engine.work, model, Request(format=None, top=top))
        tally = answer_chunks(engine, model, staged.chunks, parts, spread)
    return Evaluated(measure(tally, model.labels, top), staged.layouts)
