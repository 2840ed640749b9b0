"""WeightJob: learn the word weights and the class profiles."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..common.publishing import publish
from ..common.settings import Settings
from ..corpus.chunks import Chunk
from ..corpus.terms import analyser_for, words_of
from ..model.draft import Learned, learn
from ..weighting.counts import Counts, add_counts, count_rows, partition
from .training import TrainingJob
from .wire import Pair, decode, encode


class WeightJob(TrainingJob):
    def configure_args(self) -> None:
        super().configure_args()
        self.arg_parser.add_argument("--settings", type=Path, help="a TOML file of settings")

    def mapper(self, _: None, task: dict[str, Any]) -> Iterator[Pair]:
        """A chunk -> (partition, the chunk's counts of that partition's terms)"""
        chunk, settings = Chunk(**task["chunk"]), self.draft.settings
        records = chunk.read()
        assert records.labels is not None
        terms = analyser_for(settings.text).count(records.texts, rich=settings.uses_profiles)
        publish(self.words_path(chunk), encode(words_of(terms)))
        counts = count_rows(terms, records.labels, rich=settings.uses_profiles)
        for number, part in enumerate(partition(counts, task["partitions"])):
            yield number, encode(part)

    def reducer(self, number: int, blocks: Iterator[bytes]) -> Iterator[Pair]:
        """(partition, counts) -> (partition, its terms' weights and profiles)"""
        counts = add_counts([decode(Counts, block) for block in blocks])
        yield number, encode(learn(counts, self.draft.settings))

    def launch(self, chunks: Sequence[Chunk], settings: Settings) -> None:
        """Run the job, and leave its result in the draft."""
        self.save_settings(settings)
        # A reducer then gets about as much as two mappers give, whatever the size of the input.
        n_partitions = (len(chunks) + 1) // 2
        tasks = [{"chunk": chunk, "partitions": n_partitions} for chunk in chunks]
        blocks = dict(self.run_tasks(tasks, "Learning weights"))
        self.draft.save_weights([decode(Learned, blocks.pop(number)) for number in range(n_partitions)])

    def run_alone(self, inputs: Sequence[str]) -> None:
        settings = Settings.from_file(self.options.settings) if self.options.settings else Settings()
        self.launch(self.stage(inputs).chunks, settings)


if __name__ == "__main__":
    WeightJob.run()
