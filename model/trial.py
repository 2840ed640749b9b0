"""Trying a model on rows kept out of it: some choose the blend's weights, and the others calibrate it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array, owners
from ..common.kernels import ln_each
from ..weighting.profiles import term_parts
from ..weighting.refinement import FINER_BITS
from .blend import PLAIN, USUAL, Mix, choose_mix
from .calibration import Calibration
from .draft import Draft, NoWordsError
from .folds import Fold, lots_of
from .predicting import OK, Queries, decide, find_neighbours, prepare

LEAST_TEXTS = 200
_SAMPLE_ROWS, _SAMPLE_TERMS = 140_000, 20_000_000
_HELD_ROWS, _HELD_SHARE = 20_000, 0.2
_TERMS_OF_ALL_FOLDS = 5_000_000  # a small sample is cheap to fit again, which holds out more of its rows
_CHOOSING_SHARE = 0.3
_CANDIDATES = 16


@dataclass(frozen=True)
class _Tried:
    fold: Fold
    draft: Draft
    queries: Queries
    neighbours: Array
    chooses: Array  # which of the asked rows choose the weights


def run_trial(draft: Draft) -> tuple[Mix, Calibration]:
    settings = draft.settings
    tried = list(_try_folds(draft))
    if sum(len(each.chooses) for each in tried) < LEAST_TEXTS // 2:
        return PLAIN.overruled_by(settings), Calibration()
    mix = PLAIN
    if settings.uses_profiles:
        evidence, is_true, is_listed = map(np.concatenate, zip(*map(_evidence, tried), strict=True))
        mix = choose_mix(evidence, is_true, is_listed, settings)
    raw, is_correct = map(np.concatenate, zip(*(_answers(each, mix) for each in tried), strict=True))
    return mix, Calibration.of(raw, is_correct) if len(raw) >= LEAST_TEXTS // 4 else Calibration()


def _try_folds(draft: Draft) -> Iterator[_Tried]:
    rows = draft.sample(_SAMPLE_ROWS, _SAMPLE_TERMS)
    # Each text is asked about once, or one common text could decide everything.
    keys, distinct = np.unique(rows.facts.keys, return_index=True)
    if len(keys) < LEAST_TEXTS:
        return
    share = min(_HELD_SHARE, _HELD_ROWS / len(keys))
    n_folds = min(_HELD_ROWS / len(keys) / share, _TERMS_OF_ALL_FOLDS / max(len(rows.terms.columns), 1), 1 / share)
    folds, lots = np.divmod(lots_of(rows.facts.keys) / share, 1)
    classes = rows.facts.classes.firsts
    for number in range(max(round(n_folds), 1)):
        is_held = folds == number
        # The final model knows every class, so a class that the rest lacks would teach it nothing.
        asked = distinct[is_held[distinct] & np.isin(classes[distinct], classes[~is_held])]
        if len(asked):
            with suppress(NoWordsError):
                fold = Fold(rows, draft.vocabulary.terms, draft.outline.labels, is_held, asked)
                fitted = fold.fit(draft.settings)
                model = fitted.finish(USUAL, Calibration())
                queries = prepare(model, fold.questions)
                chooses = (lots[asked] < _CHOOSING_SHARE) & draft.settings.uses_profiles
                yield _Tried(fold, fitted, queries, find_neighbours(model, queries), chooses)


def _evidence(tried: _Tried) -> tuple[Array, Array, Array]:
    """The three parts of the score, for the likeliest classes of the rows that choose."""
    draft, model = tried.draft, tried.queries.model
    ranking = decide(model, tried.queries, tried.neighbours, _CANDIDATES).ranking
    is_true = tried.fold.is_true(model.labels, ranking.classes)
    rows = np.flatnonzero(tried.chooses & is_true.any(axis=1))
    classes, rich = ranking.classes[rows], tried.queries.rich.take(rows)
    evidence, askers = np.zeros((*classes.shape, 3)), owners(rich.starts)
    evidence[:, :, 0] = ln_each(ranking.shares[rows].ravel() + draft.settings.vote_floor).reshape(classes.shape)
    for part, values, unit in (1, draft.strengths, 1), (2, draft.refinement, 2**FINER_BITS):
        parts, _ = term_parts(rich, draft.profiles.table(values), classes)
        for place in range(_CANDIDATES):
            evidence[:, place, part] = np.bincount(askers, parts[:, place], len(rows)) / unit
    return evidence, is_true[rows], classes >= 0


def _answers(tried: _Tried, mix: Mix) -> tuple[Array, Array]:
    model = tried.draft.finish(mix, Calibration())
    predictions = decide(model, tried.queries, tried.neighbours, 1)
    counted = ~tried.chooses & (predictions.statuses == OK)
    is_correct = tried.fold.is_true(model.labels, predictions.ranking.classes)
    return predictions.ranking.probabilities[counted, 0], is_correct[counted, 0]
