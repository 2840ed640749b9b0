"""Holding rows out of a model, to ask it about them. Equal texts always go together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..common.arrays import Array, Lists, number_lists, owners, take
from ..common.settings import Settings
from ..corpus.terms import Analysed
from .draft import Draft
from .fitting import fit_draft
from .rows import Batch, Rows


def lots_of(keys: Array) -> Array:
    """A number from 0 to 1 for each text, as if drawn at random."""
    lots: Array = (keys >> np.uint64(11)) / 2**53
    return lots


@dataclass(frozen=True)
class Fold:
    rows: Rows
    vocabulary: Array
    labels: Sequence[str]
    is_held: Array
    asked: Array  # the held-out rows to ask about

    @cached_property
    def rest(self) -> Batch:
        return Batch.of_rows(take(self.rows, np.flatnonzero(~self.is_held)), self.vocabulary, self.labels)

    def fit(self, settings: Settings) -> Draft:
        """Learn from the rest alone. Raises NoWordsError if there is nothing to learn."""
        return fit_draft([self.rest], replace(settings, shards=None))

    @cached_property
    def questions(self) -> Analysed:
        terms = self.rows.terms.take(self.asked)
        # No pin can match: the twins of a held-out text are held out too.
        return Analysed(terms._replace(columns=self.vocabulary[terms.columns]), self.rows.facts.keys[self.asked])

    @cached_property
    def truth(self) -> Lists:
        return self.rows.facts.classes.take(self.asked)

    def own_classes(self, fitted_labels: Sequence[str], classes: Array) -> Array:
        """Number a fitted model's classes as these rows do. Padding stays -1."""
        own: Array = np.append(number_lists([fitted_labels], self.labels).items, -1)[classes]
        return own

    def is_true(self, fitted_labels: Sequence[str], classes: Array) -> Array:
        """For classes of the shape (asked rows, places)."""
        rows = owners(self.truth.starts)
        matches = self.own_classes(fitted_labels, classes)[rows] == self.truth.items[:, None]
        return np.logical_or.reduceat(matches, self.truth.starts[:-1])
