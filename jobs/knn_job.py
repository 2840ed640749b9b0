"""KnnJob: search each node's shards, merge the nodes' top-k lists, and vote.

round 1  map     (chunk, node)          -> ((chunk, group of nodes), the node's top-k)
         reduce  (chunk, group), lists  -> ((chunk, group of groups), their merge); repeated while needed
round 2  reduce  (chunk, 0), lists      -> (chunk number, tally); the chunk's rows go to a part file
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mrjob.step import MRStep

from ..common.arrays import Array, Sparse
from ..common.errors import EntroknnError, UsageError
from ..common.running import DEFAULT_FAN_IN
from ..corpus.chunks import Chunk
from ..corpus.records import ReadOptions, Records
from ..corpus.writing import format_named
from ..index.neighbours import merge
from ..model.answers import Request, Tally, mark_invalid, output_columns, tally_of
from ..model.folder import using_model
from ..model.predicting import analyse, decide, find_neighbours
from ..model.stored import Model, open_generation
from .base import Job
from .parts import Parts
from .staging import stage_queries
from .wire import Pair, decode, encode


class _TopK(NamedTuple):
    neighbours: Array


class KnnJob(Job):
    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--model", type=Path, help="the model folder")
        self.add_passthru_arg("--nodes", type=int, default=1, help="how many nodes share the shards")
        self.add_passthru_arg(
            "--fan-in", type=int, default=DEFAULT_FAN_IN, help="the most lists in one merge"
        )

    def steps(self) -> list[MRStep]:
        steps = [MRStep(mapper=self.search, reducer=self.merge_group)]
        while self.options.fan_in ** (len(steps) + 1) < self.options.nodes:
            steps.append(MRStep(reducer=self.merge_group))
        return [*steps, MRStep(reducer=self.vote)]

    def search(self, _key: None, task: list[Any]) -> Iterator[Pair]:
        chunk, node = task
        _, terms = _analysed(self.model, Chunk(**chunk))
        neighbours = find_neighbours(self.model, terms, range(node, self.model.n_shards, self.options.nodes))
        yield (chunk, node // self.options.fan_in), encode(_TopK(neighbours))

    def merge_group(self, key: list[Any], blocks: Iterator[bytes]) -> Iterator[Pair]:
        chunk, group = key
        yield (chunk, group // self.options.fan_in), encode(_TopK(_merged(blocks)))

    def vote(self, key: list[Any], blocks: Iterator[bytes]) -> Iterator[Pair]:
        chunk, request, labels = Chunk(**key[0]), self.parts.request, self.model.labels
        records, terms = _analysed(self.model, chunk)
        predictions = decide(self.model, terms, _merged(blocks), request.top)
        mark_invalid(predictions, records)
        rows = b""
        if request.format is not None:
            columns = output_columns(records, chunk.first_row, predictions, labels, request)
            rows = format_named(request.format).encode_part(columns)
        tally = tally_of(records, predictions, labels)
        self.parts.save(chunk, rows, tally)
        yield chunk.number, tally.to_json()

    @cached_property
    def model(self) -> Model:
        return open_generation(self.options.model)

    @cached_property
    def parts(self) -> Parts:
        return Parts.open(self.work)

    def launch(self, chunks: Sequence[Chunk], title: str | None) -> dict[int, Tally]:
        """Run the job on the generation `--model`, and return each chunk's tally by its number."""
        tasks = [(chunk, node) for node in range(self.options.nodes) for chunk in chunks]
        tallies = {number: Tally.from_json(block) for number, block in self.run_tasks(tasks, title)}
        if len(tallies) != len(chunks):
            raise EntroknnError(
                f"The job answered {len(tallies)} of {len(chunks)} chunks. See the runner's logs."
            )
        return tallies

    def run_alone(self, inputs: Sequence[str]) -> None:
        if self.options.model is None or self.options.nodes < 1 or self.options.fan_in < 2:
            raise UsageError("Give --model a model folder. --nodes is at least 1, and --fan-in at least 2.")
        with using_model(self.options.model) as model:
            self.options.model = model.generation
            parts = Parts.create(self.work, model, Request())
            chunks = stage_queries(inputs, ReadOptions(), self.work, model, labelled=False).chunks
            self.launch(chunks, "Classifying")
            parts.join(chunks, self.stdout)


@lru_cache(maxsize=1)
def _analysed(model: Model, chunk: Chunk) -> tuple[Records, Sparse]:
    """The vote reads its chunk again rather than have it shuffled. Inline, it finds it still here."""
    records = chunk.read()
    return records, analyse(model, records.texts)


def _merged(blocks: Iterator[bytes]) -> Array:
    return merge([decode(_TopK, block).neighbours for block in blocks])


if __name__ == "__main__":
    KnnJob.run()
