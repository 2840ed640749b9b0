"""What the methods that prune share. A *guide* is a centroid, a sphere's centre or a medoid.

A method's plan puts the rows that it keeps into groups, and makes guides. A new row is first compared with
the guides, which either answer it at once or say which groups to search.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Lists, Sparse, owners, starts_of
from ..common.kernels import kernel
from ..index.neighbours import LAST_ROW, SIMILARITY_BITS, neighbours_of, rows_of
from ..index.overlap import Hits, Overlaps, find_hits
from ..weighting.vectors import VALUE_BITS
from ..weighting.vocabulary import number_terms

NEVER = 2 << SIMILARITY_BITS  # a similarity that nothing reaches
# The groups to search when no guide names one: for a row that shares a word with some guide, and with none.
OUTSIDE, UNRELATED = 2**30, 2**30 + 1


class Guides(NamedTuple):
    overlaps: Overlaps
    rows: Array  # the training row that answers for each guide
    inner: Array  # the similarity from which it does so
    groups: Array
    outer: Array  # the similarity from which its group may be searched


@dataclass(frozen=True)
class Plan:
    guides: Guides
    groups: Lists  # of each training row; none for a row that is not kept
    kept: dict[str, int]


class Routes(NamedTuple):
    early: Array  # the neighbour that answers each query at once, or 0
    groups: Sparse  # for each other query, the groups to search and their guides' similarities


def route(guides: Guides, vectors: Sparse, most_groups: int) -> Routes:
    early = np.zeros(vectors.n_rows, np.int64)
    named = np.zeros((vectors.n_rows, max(min(most_groups, len(guides.rows)), 1)), np.int64)
    queries, hits = guides.overlaps.vocabulary.known(vectors), Hits.among(len(guides.rows))
    _consult(guides, queries, hits, early, named)
    groups = np.append(guides.groups, -1)[rows_of(named)]
    unguided = (early == 0) & (named[:, 0] == 0)
    groups[unguided, 0] = np.where(np.diff(queries.starts) > 0, OUTSIDE, UNRELATED)[unguided]
    is_named = (groups >= 0) & (early == 0)[:, None]
    answers = neighbours_of(np.append(guides.rows, 0)[rows_of(early)], early >> 32) * (early > 0)
    return Routes(answers, Sparse(starts_of(is_named.sum(axis=1)), groups[is_named], named[is_named] >> 32))


@kernel
def _consult(guides: Guides, queries: Sparse, hits: Hits, early: Array, named: Array) -> None:
    for query in range(len(early)):
        for hit in range(find_hits(guides.overlaps.postings, queries, query, hits)):
            guide, similarity = hits.rows[hit], hits.similarities[hit]
            found = similarity << 32 | (LAST_ROW - np.int64(guide))
            if similarity >= guides.inner[guide]:
                early[query] = max(early[query], found)
            if similarity >= guides.outer[guide] and found > named[query, -1]:
                place = named.shape[1] - 1
                while place and found > named[query, place - 1]:
                    named[query, place] = named[query, place - 1]
                    place -= 1
                named[query, place] = found


@kernel
def pure_radius(hits: Hits, size: int, classes: Array, own: int) -> int:
    """The least similar member of the largest ball that holds no hit of another class."""
    nearest_other, radius = 0, NEVER
    for hit in range(size):
        nearest_other = max(nearest_other, hits.similarities[hit] * (classes[hits.rows[hit]] != own))
    for hit in range(size):
        if hits.similarities[hit] > nearest_other:
            radius = min(radius, hits.similarities[hit])
    return radius


class Cells(NamedTuple):
    """A cell is a group and a term that its rows hold. They are in order of group, and then of term."""

    terms: Array  # the distinct ones
    groups: Array
    numbers: Array  # positions in `terms`
    sums: Array
    of_entries: Array  # the cell of each entry of the vectors


def sums_by_group(vectors: Sparse, groups: Array) -> Cells:
    terms, numbers = number_terms(vectors.columns)
    cells, cell_of = np.unique(groups[owners(vectors.starts)].astype(np.int64) << 32 | numbers, return_inverse=True)
    return Cells(terms, cells >> 32, cells & LAST_ROW, np.bincount(cell_of, vectors.values), cell_of)


def centroids_of(vectors: Sparse, groups: Array, n_groups: int) -> tuple[Sparse, Array]:
    """Each group's centroid as a unit vector, and how close each row is to its own."""
    terms, cell_groups, numbers, sums, cell_of = sums_by_group(vectors, groups)
    units = sums / np.sqrt(np.bincount(cell_groups, sums * sums))[cell_groups]
    values = np.maximum(units * 2**VALUE_BITS, 1).astype(np.uint32)
    centroids = Sparse(starts_of(np.bincount(cell_groups, minlength=n_groups)), terms[numbers], values)
    return centroids, np.bincount(owners(vectors.starts), units[cell_of] * vectors.values, vectors.n_rows)


def ranks_within(groups: Array, merits: Array | None = None) -> Array:
    """Each row's place in its group, from 0: by falling merit, and then in the rows' own order."""
    order = np.argsort(groups, kind="stable") if merits is None else np.lexsort((-merits, groups))
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def only(vectors: Sparse, is_kept: Array) -> Sparse:
    """The same rows, with the others made empty."""
    return vectors.where(np.repeat(is_kept, np.diff(vectors.starts)))


def groups_where(*choices: tuple[Array, Array | int]) -> Lists:
    """Each choice is a mask of rows, and the group that it puts them in."""
    masks = np.stack([mask for mask, _ in choices], axis=1)
    groups = np.stack([np.broadcast_to(group, len(masks)) for _, group in choices], axis=1)
    return Lists(starts_of(masks.sum(axis=1)), groups[masks])
