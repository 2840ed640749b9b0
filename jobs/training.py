"""What the two training jobs share in their work folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..common.publishing import publish
from ..common.settings import Settings
from ..corpus.chunks import Chunk
from ..corpus.records import ReadOptions
from ..model.draft import Draft
from .base import Job
from .staging import Staged, stage_training


class TrainingJob(Job):
    @cached_property
    def draft(self) -> Draft:
        return Draft(self.work / "draft", Settings.from_file(self.work / "settings.toml"))

    def save_settings(self, settings: Settings) -> None:
        publish(self.work / "settings.toml", settings.to_toml().encode())

    def words_path(self, chunk: Chunk) -> Path:
        """Where WeightJob leaves a chunk's word counts, so that IndexJob need not segment it again."""
        return self.work / "words" / chunk.digest

    def stage(self, inputs: Sequence[str]) -> Staged:
        return stage_training(inputs, ReadOptions(), self.work)
