"""One generation of a model, mapped into memory a part at a time."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..common.arrays import Array, B, Lists
from ..corpus.terms import Analyser, analyser_for
from ..index.inverted import Index
from ..weighting.profiles import Profiles
from ..weighting.schemes import WordWeights
from .files import check_sizes, map_bundle
from .manifest import Manifest
from .rows import Rows

WEIGHTS, PROFILES, CLASSES = "weights", "profiles", "classes"


class Classes(NamedTuple):
    of_rows: Lists
    precedence: Array  # breaks the last ties: where each class first appears in `of_rows`


def index_name(shard: int) -> str:
    return f"shards/{shard:05d}/index"


def rows_name(shard: int) -> str:
    return f"shards/{shard:05d}/rows"


class Model:
    def __init__(self, generation: Path) -> None:
        self.generation = generation
        self.manifest = Manifest.read(generation)
        self.settings, self.labels = self.manifest.settings, self.manifest.labels
        self.first_rows = list(accumulate(self.manifest.shard_rows, initial=0))
        self.n_shards, self.n_rows = len(self.manifest.shard_rows), self.first_rows[-1]
        self._indexes: dict[int, Index] = {}

    def check(self) -> None:
        check_sizes(self.generation, self.manifest.files)

    @property
    def analyser(self) -> Analyser:
        return analyser_for(self.settings.text)

    @cached_property
    def weights(self) -> WordWeights:
        return self._map(WordWeights, WEIGHTS)

    @cached_property
    def profiles(self) -> Profiles:
        return self._map(Profiles, PROFILES)

    @cached_property
    def classes(self) -> Classes:
        return self._map(Classes, CLASSES)

    def rows(self, shard: int) -> Rows:
        return self._map(Rows, rows_name(shard))

    def indexes(self, shards: Iterable[int]) -> Iterator[tuple[Index, int]]:
        """Each shard's index, with the number of its first row."""
        for shard in shards:
            if shard not in self._indexes:
                self._indexes[shard] = self._map(Index, index_name(shard))
            yield self._indexes[shard], self.first_rows[shard]

    def _map(self, kind: type[B], name: str) -> B:
        return map_bundle(kind, self.generation, name)


@lru_cache(maxsize=2)
def open_generation(generation: Path) -> Model:
    """Generations never change, so the tasks of one process can share one."""
    return Model(generation)
