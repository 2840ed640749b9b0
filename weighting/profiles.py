"""Class profiles: how strongly each rich term speaks for each class. Formulas: docs/methods.md."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Sparse
from ..common.kernels import ln_each
from ..common.settings import Settings
from .counts import MASS_BITS, Counts
from .vectors import unit_vectors
from .vocabulary import Vocabulary

STRENGTH_BITS = 10
_MOST_CLASSES = 256  # for one term, so that thousands of classes do not slow the vote


class Profiles(NamedTuple):
    vocabulary: Vocabulary
    idf: Array
    strengths: Sparse  # a row for each term and classes as columns, in units of 2**-10

    def vectors(self, terms: Sparse) -> Sparse:
        """Unit tf-idf vectors of the known terms, with the rows of `strengths` as columns."""
        known = self.vocabulary.known(terms)
        return unit_vectors(known, self.idf[known.columns])


def learn_profiles(counts: Counts, settings: Settings) -> Profiles:
    terms, holders, (starts, classes, mass), class_totals = counts.rich
    totals = class_totals[:, 0]
    mean_total = int(totals.sum()) / max(len(totals), 1)
    scaled = mass[:, 0] * (mean_total / totals[classes]) / 2**MASS_BITS
    strengths = np.rint(ln_each(1 + scaled / settings.profile_smoothing) * 2**STRENGTH_BITS)
    idf = 1 + ln_each((1 + counts.n_rows) / (1 + holders))
    table = Sparse(starts, classes, np.minimum(strengths, 2**15 - 1).astype(np.int16))
    return Profiles(Vocabulary.of(terms), idf.astype(np.float32), _strongest(table))


def _strongest(table: Sparse) -> Sparse:
    keep = np.ones(len(table.values), np.bool_)
    for term in np.flatnonzero(np.diff(table.starts) > _MOST_CLASSES):
        entries = slice(table.starts[term], table.starts[term + 1])
        # Classes that tie at the limit all go: choosing among them would be choosing by name.
        keep[entries] = table.values[entries] > np.sort(table.values[entries])[-_MOST_CLASSES - 1]
    return table.where(keep)
