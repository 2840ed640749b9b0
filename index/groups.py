"""Restricting a query to some groups of rows, such as classes or clusters.

Each group gets its own copy of every term, and so its own postings. The search then needs no filter, never
visits another group's rows, and keeps all its pruning.
"""

import numpy as np

from ..common.arrays import SCATTER, Lists, Sparse, owners


def in_groups(vectors: Sparse, groups: Lists) -> Sparse:
    """Repeat each vector in the terms of each of its groups. A query and a row may share one group at most."""
    copies = vectors.take(owners(groups.starts))
    salts = np.repeat(groups.items.astype(np.uint64) * SCATTER, np.diff(copies.starts))
    return Sparse(copies.starts[groups.starts], copies.columns + salts, copies.values)
