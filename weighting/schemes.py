"""The weight of each word, and the vectors that the search compares. Formulas: docs/methods.md."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Sparse, owners
from ..common.kernels import exp_each, ln, ln_each
from ..common.settings import Settings
from .counts import Counts, TermCounts
from .vectors import unit_vectors
from .vocabulary import Vocabulary


class WordWeights(NamedTuple):
    vocabulary: Vocabulary
    weights: Array

    def vectors(self, words: Sparse) -> Sparse:
        """Unit vectors of the known words, with terms as columns."""
        known = self.vocabulary.known(words)
        vectors = unit_vectors(known, self.weights[known.columns])
        return vectors._replace(columns=self.vocabulary.terms[known.columns]).where(vectors.values > 0)


def learn_weights(counts: Counts, settings: Settings) -> WordWeights:
    words = counts.words
    if settings.weighting == "tfidf":
        weights = ln_each(counts.n_rows / words.holders + 0.01)
    else:
        entropy = _entropy(words, balanced=settings.weighting != "entropy")
        most_entropy = ln(float(len(words.class_totals)))
        threshold = most_entropy / 2 if settings.threshold is None else settings.threshold
        weights = 1 / (1 + exp_each(entropy - threshold))
    return WordWeights(Vocabulary.of(words.terms), weights.astype(np.float32))


def _entropy(words: TermCounts, *, balanced: bool) -> Array:
    """How evenly each word is spread over the classes."""
    starts, classes, sums = words.by_class
    term = owners(starts)
    amounts = sums[:, 0] / (words.class_totals[classes, 0] if balanced else 1)
    # bincount adds in order, where sum and reduceat choose an order to suit the processor.
    shares = amounts / np.bincount(term, amounts)[term]
    return -np.bincount(term, shares * ln_each(shares)).astype(np.float64)
