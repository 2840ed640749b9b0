"""IndexJob: deal the rows to shards, and index each shard. It follows WeightJob in the same work folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..common.arrays import Sparse
from ..common.errors import UsageError
from ..corpus.chunks import Chunk
from ..model.draft import BuiltShard
from ..model.folder import publish_model, replacing_model
from ..model.rows import DealtRows, deal
from .training import TrainingJob
from .wire import Pair, decode, encode


class IndexJob(TrainingJob):
    def configure_args(self) -> None:
        super().configure_args()
        self.arg_parser.add_argument("--model", type=Path, help="the model folder to publish to")

    def mapper(self, _: None, task: dict[str, Any]) -> Iterator[Pair]:
        """A chunk -> (shard, the chunk's rows of that shard, with their word counts)"""
        chunk, outline = Chunk(**task), self.draft.outline
        words = decode(Sparse, self.words_path(chunk).read_bytes())
        for shard, dealt in deal(chunk.read(), words, outline.labels, outline.n_shards):
            yield shard, encode(dealt)

    def reducer(self, shard: int, blocks: Iterator[bytes]) -> Iterator[Pair]:
        """(shard, rows) -> (shard, its classes and checksums); the shard itself goes to the draft"""
        yield shard, encode(self.draft.save_shard(shard, [decode(DealtRows, block) for block in blocks]))

    def launch(self, chunks: Sequence[Chunk]) -> None:
        """Run the job, and finish the draft."""
        built = {shard: decode(BuiltShard, block) for shard, block in self.run_tasks(chunks, "Indexing")}
        shards = range(self.draft.outline.n_shards)
        self.draft.finish([built.get(shard) or self.draft.save_shard(shard, []) for shard in shards])

    def run_alone(self, inputs: Sequence[str]) -> None:
        if self.options.model is None:
            raise UsageError("Give --model a folder for the model.")
        if not self.draft.folder.exists():
            raise UsageError("Run entroknn.jobs.weight_job first, with the same input and --work.")
        with replacing_model(self.options.model):
            self.launch(self.stage(inputs).chunks)
            publish_model(self.draft.folder, self.options.model)


if __name__ == "__main__":
    IndexJob.run()
