"""How much of each term each class holds. All sums are whole numbers, so they add up in any order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..common.arrays import (
    Array,
    Lists,
    Sparse,
    number_lists,
    owners,
    pack_strings,
    sorted_union,
    stack,
    unpack_strings,
)
from ..common.kernels import kernel
from ..corpus.terms import words_of
from .vectors import VALUE_BITS, unit_vectors
from .vocabulary import number_terms

MASS_BITS = 16  # mass is a sum of unit-length vectors, in units of 2**-16


class TermCounts(NamedTuple):
    terms: Array  # sorted
    holders: Array  # how many rows hold each term
    by_class: Sparse  # a row for each term, classes as columns, and a row of sums as each value
    class_totals: Array  # each class's sums over all terms, also those of other partitions


class Counts(NamedTuple):
    n_rows: Array  # one number
    labels: Lists  # sorted; a class is a position in it
    words: TermCounts  # sums: occurrences
    rich: TermCounts  # sums: mass


def count_rows(terms: Sparse, row_labels: Sequence[Sequence[str]], *, rich: bool) -> Counts:
    """Count rows of terms. A row with several labels counts once in each of its classes."""
    labels = sorted_union(row_labels)
    classes = number_lists(row_labels, labels)
    words = words_of(terms)
    if not rich:
        terms = terms.where(np.zeros(len(terms.columns), np.bool_))
    lengths = unit_vectors(terms, np.ones(len(terms.columns), np.float32)).values
    mass = np.maximum(lengths >> (VALUE_BITS - MASS_BITS), 1)
    return Counts(
        np.array([terms.n_rows]),
        pack_strings(labels),
        _count_terms(words, words.values[:, None], classes, len(labels)),
        _count_terms(terms, mass[:, None], classes, len(labels)),
    )


def partition(counts: Counts, n_partitions: int) -> Iterator[Counts]:
    """Split by stretches of term hashes, so that the partitions' results join in sorted order."""
    bounds = np.array([2**64 * number // n_partitions for number in range(n_partitions)], np.uint64)

    def split(table: TermCounts) -> Iterator[TermCounts]:
        for first, last in pairwise([*np.searchsorted(table.terms, bounds).tolist(), len(table.terms)]):
            by_class = table.by_class.between(first, last)
            yield TermCounts(table.terms[first:last], table.holders[first:last], by_class, table.class_totals)

    for words, rich in zip(split(counts.words), split(counts.rich), strict=True):
        yield counts._replace(words=words, rich=rich)


def add_counts(parts: Sequence[Counts]) -> Counts:
    part_labels = [unpack_strings(part.labels) for part in parts]
    labels = sorted_union(part_labels)
    classes = number_lists(part_labels, labels)

    def add(tables: Sequence[TermCounts]) -> TermCounts:
        renumbered = [
            table._replace(
                by_class=table.by_class._replace(columns=classes.row(part)[table.by_class.columns])
            )
            for part, table in enumerate(tables)
        ]
        joined = stack(renumbered)
        terms, numbers = number_terms(joined.terms)
        holders = np.zeros(len(terms), np.int64)
        np.add.at(holders, numbers, joined.holders)
        totals = np.zeros((len(labels), joined.class_totals.shape[1]), np.int64)
        np.add.at(totals, classes.items, joined.class_totals)
        starts, columns, sums = joined.by_class
        by_class = _sum_entries(numbers[owners(starts)], len(terms), columns, len(labels), sums)
        return TermCounts(terms, holders, Sparse(*by_class), totals)

    return Counts(
        np.sum([part.n_rows for part in parts], axis=0),
        pack_strings(labels),
        add([part.words for part in parts]),
        add([part.rich for part in parts]),
    )


def _count_terms(rows: Sparse, amounts: Array, classes: Lists, n_classes: int) -> TermCounts:
    terms, numbers = number_terms(rows.columns)
    entries = Sparse(rows.starts, numbers, amounts.astype(np.int64))
    if len(classes.items) > rows.n_rows:
        entries = entries.take(owners(classes.starts))
    entry_classes = np.repeat(classes.items, np.diff(entries.starts))
    by_class = Sparse(*_sum_entries(entries.columns, len(terms), entry_classes, n_classes, entries.values))
    totals = np.zeros((n_classes, amounts.shape[1]), np.int64)
    for column in range(amounts.shape[1]):
        np.add.at(totals[:, column], by_class.columns, by_class.values[:, column])
    return TermCounts(terms, np.bincount(numbers, minlength=len(terms)), by_class, totals)


@kernel
def _sum_entries(
    terms: Array, n_terms: int, classes: Array, n_classes: int, amounts: Array
) -> tuple[Array, Array, Array]:
    """Add up the amounts of each term and class: a counting sort by class, then by term."""
    width = amounts.shape[1]
    next_of_class = np.zeros(n_classes + 1, np.int64)
    for entry in range(len(terms)):
        next_of_class[classes[entry] + 1] += 1
    for number in range(n_classes):
        next_of_class[number + 1] += next_of_class[number]
    order = np.empty(len(terms), np.int64)
    for entry in range(len(terms)):
        order[next_of_class[classes[entry]]] = entry
        next_of_class[classes[entry]] += 1

    starts = np.zeros(n_terms + 1, np.int64)
    latest_class = np.full(n_terms, -1, np.int32)
    for at in order:
        starts[terms[at] + 1] += latest_class[terms[at]] != classes[at]
        latest_class[terms[at]] = classes[at]
    for term in range(n_terms):
        starts[term + 1] += starts[term]
        latest_class[term] = -1

    columns, sums = np.empty(starts[-1], np.int32), np.zeros((starts[-1], width), np.int64)
    filled = starts[:-1].copy()
    for at in order:
        term = terms[at]
        filled[term] += latest_class[term] != classes[at]
        latest_class[term] = columns[filled[term] - 1] = classes[at]
        for column in range(width):
            sums[filled[term] - 1, column] += amounts[at, column]
    return starts, columns, sums
