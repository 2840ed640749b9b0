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
from ..common.kernels import kernel, ln_each
from ..common.settings import Settings
from .vectors import VALUE_BITS, unit_vectors
from .vocabulary import Numbered, number_terms

MASS_BITS = 16  # mass is a sum of unit-length vectors, in units of 2**-16
OCCURRENCES, ROWS, TF_LN_TF = range(3)  # the sums of a word; only chi-entropy needs the last two
TF_LN_TF_BITS = 24


class TermCounts(NamedTuple):
    terms: Array  # sorted
    holders: Array  # how many rows hold each term
    by_class: Sparse  # a row for each term, classes as columns, and a row of sums as each value
    class_totals: Array  # each class's sums over all terms, also those of other partitions


class Counts(NamedTuple):
    n_rows: Array  # one number
    labels: Lists  # sorted; a class is a position in it
    class_rows: Array
    words: TermCounts
    rich: TermCounts  # sums: mass


def count_rows(terms: Numbered, labels: Lists, classes: Lists, settings: Settings) -> Counts:
    """Count rows of terms. A row with several labels counts once in each of its classes."""
    n_classes, words = len(labels.starts) - 1, terms.words()
    tf = words.rows.values.astype(np.int64)
    sums = [tf]
    if settings.weighting == "chi-entropy" or settings.select == "margin":
        sums += [np.ones_like(tf), np.rint(tf * ln_each(tf.astype(np.float64)) * 2**TF_LN_TF_BITS).astype(np.int64)]
    if not settings.uses_profiles:
        terms = Numbered(terms.terms[:0], terms.rows.where(np.zeros(len(terms.rows.columns), np.bool_)))
    lengths = unit_vectors(terms.rows, np.ones(len(terms.rows.columns), np.float32)).values
    mass = np.maximum(lengths >> (VALUE_BITS - MASS_BITS), 1).astype(np.int64)
    return Counts(
        np.array([terms.rows.n_rows]),
        labels,
        np.bincount(classes.items, minlength=n_classes),
        _count_terms(words, np.stack(sums, axis=1), classes, n_classes),
        _count_terms(terms, mass[:, None], classes, n_classes),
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
    if len(parts) == 1:
        return parts[0]
    part_labels = [unpack_strings(part.labels) for part in parts]
    labels = sorted_union(part_labels)
    classes = number_lists(part_labels, labels)

    def add(tables: Sequence[TermCounts]) -> TermCounts:
        renumbered = [
            table._replace(by_class=table.by_class._replace(columns=classes.row(part)[table.by_class.columns]))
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
        np.bincount(classes.items, np.concatenate([part.class_rows for part in parts])).astype(np.int64),
        add([part.words for part in parts]),
        add([part.rich for part in parts]),
    )


def _count_terms(numbered: Numbered, amounts: Array, classes: Lists, n_classes: int) -> TermCounts:
    terms, rows = numbered
    entries = rows._replace(values=amounts)
    if len(classes.items) > rows.n_rows:
        entries = rows._replace(values=np.arange(len(amounts))).take(owners(classes.starts))
        entries = entries._replace(values=amounts[entries.values])
    entry_classes = np.repeat(classes.items, np.diff(entries.starts))
    by_class = Sparse(*_sum_entries(entries.columns, len(terms), entry_classes, n_classes, entries.values))
    totals = np.zeros((n_classes, amounts.shape[1]), np.int64)
    for column in range(amounts.shape[1]):
        np.add.at(totals[:, column], by_class.columns, by_class.values[:, column])
    return TermCounts(terms, np.bincount(rows.columns, minlength=len(terms)), by_class, totals)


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
