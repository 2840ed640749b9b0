"""Labelled files in, a published model out."""

from collections.abc import Sequence
from pathlib import Path

from ..common.places import Place
from ..common.running import RunOptions
from ..common.settings import Settings
from ..corpus.chunks import Chunk
from ..corpus.records import ReadOptions
from ..jobs.engine import Engine, start_engine
from ..jobs.index_job import IndexJob
from ..jobs.staging import for_training
from ..jobs.weight_job import WeightJob
from ..model.folder import publish_model, replacing_model
from ..model.manifest import Manifest
from ..model.stored import Model
from ..model.stretches import Stretch
from .labelled import Intake, take_in


def train(
    inputs: Sequence[str],
    folder: Place,
    settings: Settings,
    reading: ReadOptions,
    bad_rows: Path | None,
    run: RunOptions,
) -> tuple[Manifest, Intake]:
    with replacing_model(folder) as beside, start_engine(run, beside) as engine:
        intake = take_in(engine, inputs, for_training(reading), bad_rows)
        model = build_model(engine, intake.chunks, settings)
        publish_model(model, folder)
    return model.manifest, intake


def build_model(engine: Engine, sources: Sequence[Chunk | Stretch], settings: Settings) -> Model:
    engine.job(WeightJob).launch(sources, engine.near / "draft", settings)
    return engine.job(IndexJob).launch(len(sources))
