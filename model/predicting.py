"""Texts to labels, in the stages that the jobs run apart: analyse, find neighbours, decide."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Sparse
from ..corpus.terms import CHARACTER, KIND_BITS, words_of
from ..index.search import search
from .stored import Model
from .vote import Ranking, Rule, vote

STATUSES = ("ok", "empty", "unknown", "unsure", "invalid")
OK, EMPTY, UNKNOWN, UNSURE, INVALID = range(len(STATUSES))


class Predictions(NamedTuple):
    statuses: Array
    ranking: Ranking


def analyse(model: Model, texts: Sequence[str]) -> Sparse:
    return model.analyser.count(texts, rich=model.settings.uses_profiles)


def find_neighbours(model: Model, terms: Sparse, shards: Iterable[int]) -> Array:
    queries = model.weights.vectors(words_of(terms))
    return search(model.indexes(shards), queries, min(model.settings.k, model.n_rows))


def decide(model: Model, terms: Sparse, neighbours: Array, top: int) -> Predictions:
    settings, profiles = model.settings, model.profiles
    rich = profiles.vectors(terms)
    floor = settings.vote_floor if settings.uses_profiles else 0.0
    rule = Rule(settings.vote_power, floor, settings.profile_weight)
    ranking = vote(neighbours, rich, profiles.strengths, model.classes, rule, top)

    unknown = ranking.classes[:, 0] < 0
    # Without a neighbour, it takes a known word or pair: unrelated texts often share single characters.
    lonely = np.flatnonzero(neighbours[:, 0] == 0)
    known = rich.take(lonely)
    telling = known.where(profiles.vocabulary.terms[known.columns] & KIND_BITS != CHARACTER)
    unknown[lonely] |= np.diff(telling.starts) == 0
    ranking.classes[unknown], ranking.probabilities[unknown] = -1, 0
    statuses = np.where(np.diff(terms.starts) == 0, EMPTY, np.where(unknown, UNKNOWN, OK))
    return Predictions(statuses, ranking)


def predict(model: Model, texts: Sequence[str], top: int) -> Predictions:
    terms = analyse(model, texts)
    return decide(model, terms, find_neighbours(model, terms, range(model.n_shards)), top)


def warm_up(model: Model) -> None:
    """Load the kernels and the segmenter, so that workers forked from this process share them."""
    predict(model, ["热身"], 1)
