"""Choosing which words the search compares. Formulas: docs/methods.md."""

import numpy as np

from ..common.arrays import Array, owners
from ..common.settings import Settings
from .counts import OCCURRENCES, Counts
from .schemes import chi_entropy


def merits_of(counts: Counts, settings: Settings) -> Array:
    """Each word's df or margin."""
    if settings.select != "margin":
        return counts.words.holders.astype(np.float64)
    starts, _, sums = counts.words.by_class
    class_sums = chi_entropy(counts) * sums[:, OCCURRENCES]
    ordered = class_sums[np.lexsort((-class_sums, owners(starts)))]
    second = np.where(np.diff(starts) > 1, np.append(ordered, 0)[starts[:-1] + 1], 0)
    margins: Array = ordered[starts[:-1]] - second
    return margins


def selected(merits: Array, settings: Settings) -> Array:
    """A mask over all the words. Among equal merits, the lower hash is kept."""
    threshold = settings.select_threshold
    if threshold is None:
        threshold = -1 if settings.select == "none" or settings.keep_terms else int(settings.select == "df")
    kept = merits > threshold
    if settings.keep_terms:
        kept[np.argsort(-merits, kind="stable")[settings.keep_terms :]] = False
    return kept
