"""The `blend` method's part of the vote: what the class profiles say about a text."""

import numpy as np

from ..common.arrays import Array, Sparse
from ..common.kernels import kernel, prefetch
from ..weighting.profiles import STRENGTH_BITS
from ..weighting.vectors import VALUE_BITS

PROFILE_UNIT = 2.0 ** -(VALUE_BITS + STRENGTH_BITS)


@kernel
def add_profiles(vectors: Sparse, query: int, strengths: Sparse, sums: Array, touched: Array) -> int:
    """Add the query's evidence to each class's sum. List the classes that may have some, and count them."""
    starts, classes, values = strengths
    if query + 3 < len(vectors.starts):
        for entry in range(vectors.starts[query + 2], vectors.starts[query + 3]):
            prefetch(starts, vectors.columns[entry])
        for entry in range(vectors.starts[query + 1], vectors.starts[query + 2]):
            prefetch(classes, starts[vectors.columns[entry]])
            prefetch(values, starts[vectors.columns[entry]])
    entries = range(vectors.starts[query], vectors.starts[query + 1])
    n_cells = 0
    for entry in entries:
        term, value = vectors.columns[entry], np.int64(vectors.values[entry])
        n_cells += starts[term + 1] - starts[term]
        for cell in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
            sums[np.uint32(classes[cell])] += value * values[cell]
    if n_cells >= len(sums):
        for number in range(len(sums)):
            touched[number] = number
        return len(sums)
    # With very many classes, a second walk is shorter than a look at each. It may list a class twice.
    size = 0
    for entry in entries:
        for cell in range(starts[vectors.columns[entry]], starts[vectors.columns[entry] + 1]):
            touched[size] = classes[cell]
            size += 1
    return size
