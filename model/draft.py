"""A generation being written: first its weights, then each shard, and last its manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from ..common.arrays import Array, Lists, stack, unpack_strings
from ..common.errors import InputError
from ..common.publishing import publish
from ..common.settings import MAX_SHARDS, Settings
from ..index.inverted import build_index
from ..weighting.counts import Counts
from ..weighting.profiles import Profiles, learn_profiles
from ..weighting.schemes import WordWeights, learn_weights
from ..weighting.vocabulary import Vocabulary
from .files import Files, map_bundle, save_bundle
from .manifest import MANIFEST, Manifest, text_versions
from .rows import DealtRows, no_rows, settle
from .stored import CLASSES, PROFILES, WEIGHTS, Classes, index_name, rows_name

# Each shard costs every query a fixed time, so few are best, until the accumulators outgrow the cache.
_WORDS_PER_SHARD = 4_000_000


class Learned(NamedTuple):
    """What one partition of the counts teaches."""

    labels: Lists
    n_words: Array  # one number: the distinct words of each row, summed
    weights: WordWeights
    profiles: Profiles


class BuiltShard(NamedTuple):
    classes: Lists
    files: Array  # JSON


def learn(counts: Counts, settings: Settings) -> Learned:
    n_words = counts.words.holders.sum(keepdims=True)
    return Learned(counts.labels, n_words, learn_weights(counts, settings), learn_profiles(counts, settings))


@dataclass(frozen=True)
class _Outline:
    labels: list[str]
    n_shards: int
    files: Files


class Draft:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self._outline_path = folder.with_name(f"{folder.name}.json")

    @cached_property
    def outline(self) -> _Outline:
        return _Outline(**orjson.loads(self._outline_path.read_bytes()))

    def save_weights(self, partitions: Sequence[Learned]) -> None:
        _, n_words, weights, profiles = stack(partitions)
        if not n_words.any():
            raise InputError("No training text has a word. Check --text-column, and any --stop-words.")
        weights = weights._replace(vocabulary=Vocabulary.of(weights.vocabulary.terms))
        profiles = profiles._replace(vocabulary=Vocabulary.of(profiles.vocabulary.terms))
        files = save_bundle(weights, self.folder, WEIGHTS) | save_bundle(profiles, self.folder, PROFILES)
        n_shards = self.settings.shards or min(-(-int(n_words.sum()) // _WORDS_PER_SHARD), MAX_SHARDS)
        publish(
            self._outline_path, orjson.dumps(_Outline(unpack_strings(partitions[0].labels), n_shards, files))
        )

    def save_shard(self, shard: int, deals: Sequence[DealtRows]) -> BuiltShard:
        rows, classes = settle([no_rows(), *deals])
        vectors = map_bundle(WordWeights, self.folder, WEIGHTS).vectors(rows.words)
        index = build_index(vectors, classes.items[classes.starts[:-1]])
        files = save_bundle(rows, self.folder, rows_name(shard)) | save_bundle(
            index, self.folder, index_name(shard)
        )
        return BuiltShard(classes, np.frombuffer(orjson.dumps(files), np.uint8))

    def finish(self, shards: Sequence[BuiltShard]) -> None:
        of_rows = stack([shard.classes for shard in shards])
        precedence = np.full(len(self.outline.labels), len(of_rows.items))
        np.minimum.at(precedence, of_rows.items, np.arange(len(of_rows.items)))
        files = self.outline.files | save_bundle(Classes(of_rows, precedence), self.folder, CLASSES)
        for shard in shards:
            files |= orjson.loads(shard.files.tobytes())
        shard_rows = [len(shard.classes.starts) - 1 for shard in shards]
        manifest = Manifest(
            self.settings, text_versions(self.settings), self.outline.labels, shard_rows, files
        )
        publish(self.folder / MANIFEST, manifest.to_json())
