"""Labelled files in, a published model out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.running import RunOptions
from ..common.settings import Settings
from ..corpus.records import ReadOptions
from ..jobs.engine import start_engine
from ..jobs.index_job import IndexJob
from ..jobs.staging import stage_training
from ..jobs.weight_job import WeightJob
from ..model.folder import publish_model, replacing_model
from ..model.manifest import Manifest


@dataclass(frozen=True)
class Trained:
    manifest: Manifest
    layouts: list[str]


def train(
    inputs: Sequence[str], folder: Path, settings: Settings, reading: ReadOptions, run: RunOptions
) -> Trained:
    with replacing_model(folder) as work, start_engine(run, work) as engine:
        staged = stage_training(inputs, reading, engine.work)
        engine.job(WeightJob).launch(staged.chunks, settings)
        indexing = engine.job(IndexJob)
        indexing.launch(staged.chunks)
        manifest = Manifest.read(indexing.draft.folder)
        publish_model(indexing.draft.folder, folder)
    return Trained(manifest, staged.layouts)
