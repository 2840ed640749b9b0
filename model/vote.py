"""From neighbours to ranked classes. Formulas: docs/methods.md."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, Lists, Sparse
from ..common.kernels import exp, kernel, ln
from ..index.neighbours import LAST_ROW
from .blend import PROFILE_UNIT, add_profiles
from .stored import Classes


class Rule(NamedTuple):
    """score(c) = ln(share of the vote for c + floor) + profile_weight x (c's profile)"""

    power: float
    floor: float
    profile_weight: float


class Ranking(NamedTuple):
    """Both of shape (queries, top), best first. Only classes with some evidence appear; -1 pads."""

    classes: Array
    probabilities: Array  # the softmax of the scores


def vote(
    neighbours: Array, rich: Sparse, strengths: Sparse, classes: Classes, rule: Rule, top: int
) -> Ranking:
    """Rank the classes. Ties go to the class with the best neighbour, then to the one that appears first."""
    shape = len(neighbours), top
    ranking = Ranking(np.full(shape, -1, np.int32), np.zeros(shape))
    _vote(neighbours, rich, strengths, classes, rule, ranking)
    return ranking


@kernel
def voting_weight(similarity: float, best_similarity: float, power: float) -> float:
    """Relative to the best neighbour's, so that no power makes all weights vanish."""
    ratio = similarity / best_similarity
    if power != int(power):
        return exp(power * ln(ratio))
    weight = 1.0
    for _ in range(int(power)):
        weight *= ratio
    return max(weight, 1e-300)


@kernel
def _count_votes(
    neighbours: Array, of_rows: Lists, power: float, votes: Array, places: Array, listed: Array, size: int
) -> tuple[float, int]:
    """Add up the votes, note each class's best place, and list it. Return the total and the list's size."""
    total = 0.0
    for place in range(len(neighbours)):
        if not neighbours[place]:
            break
        row = LAST_ROW - (neighbours[place] & LAST_ROW)
        weight = voting_weight(float(neighbours[place] >> 32), float(neighbours[0] >> 32), power)
        for entry in range(of_rows.starts[row], of_rows.starts[row + 1]):
            number = of_rows.items[entry]
            if not votes[number]:
                places[number], listed[size] = place, number
                size += 1
            votes[number] += weight
            total += weight
    return total, size


@kernel
def _vote(
    neighbours: Array, rich: Sparse, strengths: Sparse, classes: Classes, rule: Rule, ranking: Ranking
) -> None:
    precedence = classes.precedence
    n_classes, k, top = len(precedence), neighbours.shape[1], ranking.classes.shape[1]
    votes, sums, scores = np.zeros(n_classes), np.zeros(n_classes, np.int64), np.empty(n_classes)
    places, listed = np.full(n_classes, k), np.empty(2 * n_classes, np.int32)
    bare_score = ln(rule.floor) if rule.floor else 0.0  # of a class with no evidence

    def beats(one: int, other: int) -> bool:
        if scores[one] != scores[other]:
            return bool(scores[one] > scores[other])
        return bool((places[one], precedence[one]) < (places[other], precedence[other]))

    for query in range(len(neighbours)):
        size = add_profiles(rich, query, strengths, sums, listed)
        total, size = _count_votes(
            neighbours[query], classes.of_rows, rule.power, votes, places, listed, size
        )
        n_scored = 0
        for position in range(size):
            number = listed[position]
            if votes[number] or sums[number]:
                scores[number] = ln(votes[number] / total + rule.floor) if votes[number] else bare_score
                scores[number] += rule.profile_weight * (sums[number] * PROFILE_UNIT)
                votes[number], sums[number], listed[n_scored] = 0.0, 0, number
                n_scored += 1
        if not n_scored:
            continue

        for position in range(n_scored):
            number, place = listed[position], min(position, top)
            while place and beats(number, ranking.classes[query, place - 1]):
                if place < top:
                    ranking.classes[query, place] = ranking.classes[query, place - 1]
                place -= 1
            if place < top:
                ranking.classes[query, place] = number

        best = scores[ranking.classes[query, 0]]
        mass = (n_classes - n_scored) * exp(bare_score - best) if rule.floor else 0.0
        for position in range(n_scored):
            number = listed[position]
            scores[number] = exp(scores[number] - best)
            mass += scores[number]
            places[number] = k
        for place in range(min(top, n_scored)):
            ranking.probabilities[query, place] = scores[ranking.classes[query, place]] / mass
