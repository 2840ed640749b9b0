"""The `rocchio` method: the nearest centroids name the candidate classes, whose central rows then vote."""

import numpy as np

from ..common.arrays import Array, Sparse
from ..common.settings import Settings
from ..index.overlap import Overlaps
from .guides import NEVER, Guides, Plan, centroids_of, groups_where, ranks_within


def plan(vectors: Sparse, classes: Array, settings: Settings) -> Plan:
    sizes = np.bincount(classes)
    centroids, closeness = centroids_of(vectors, classes, len(sizes))
    is_kept = ranks_within(classes, closeness) < settings.representatives * sizes[classes]
    first_rows = np.flatnonzero(ranks_within(classes) == 0)  # in their order, so that no tie goes by name
    listed = classes[first_rows].astype(np.int64)
    never, always = np.full(len(listed), NEVER), np.zeros(len(listed), np.int64)
    guides = Guides(Overlaps.of(centroids.take(listed)), first_rows, never, listed, always)
    return Plan(guides, groups_where((is_kept, classes)), {"centroids": len(listed)})
