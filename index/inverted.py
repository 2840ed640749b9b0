"""One shard's inverted index."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Sparse, owners, starts_of
from ..weighting.vocabulary import Vocabulary, number_terms

IMPACT_SHIFT = 15  # an impact is the upper half of a vector's value
LOOK_AHEAD = 24  # the search reads this many slots past a posting, to fetch their accumulators early
LONG_LIST = 128  # only the postings of terms in this many rows are worth cutting short


class Index(NamedTuple):
    """Each row's norm is divided into its values once, here, so a cosine is a plain dot product.

    Rows lie in *slots*, sorted by group, so that a topic's postings touch one stretch of memory.
    """

    vocabulary: Vocabulary
    postings: Sparse  # a row for each term: slots and impacts, the greatest impact first
    vectors: Sparse  # a row for each slot: terms and exact values
    signatures: Array  # for each slot, bit (term mod 64) of each of its terms that has a long list
    rows: Array  # for each slot, its row in the shard


def build_index(vectors: Sparse, groups: Array) -> Index:
    """Index unit vectors that have term hashes as columns."""
    rows = np.argsort(groups, kind="stable")
    vectors = vectors.take(rows)
    terms, numbers = number_terms(vectors.columns)
    slots = owners(vectors.starts).astype(np.uint32)
    impacts = (vectors.values >> IMPACT_SHIFT).astype(np.uint16)
    # Two quick sorts, by impact and then by term, for one slow stable sort by both.
    by_impact = np.argsort(~impacts, kind="stable")
    order = by_impact[np.sort(numbers[by_impact].astype(np.int64) << 32 | np.arange(len(numbers))) & 0xFFFFFFFF]
    holders = np.bincount(numbers, minlength=len(terms))

    signatures = np.zeros(len(rows), np.uint64)
    long = holders[numbers] >= LONG_LIST
    np.bitwise_or.at(signatures, slots[long], np.uint64(1) << (numbers[long] % 64).astype(np.uint64))
    return Index(
        Vocabulary.of(terms),
        Sparse(starts_of(holders), np.append(slots[order], np.zeros(LOOK_AHEAD, np.uint32)), impacts[order]),
        vectors._replace(columns=numbers.view(np.uint32)),
        signatures,
        rows.astype(np.uint32),
    )
