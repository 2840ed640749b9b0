"""A chunk's predictions as output columns, and as counts for the summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import orjson

from ..common.arrays import Array
from ..corpus.records import Records
from .predicting import INVALID, OK, STATUSES, Predictions

Columns = dict[str, Sequence[str | float | None]]
_MOST_FAULTS = 5


@dataclass(frozen=True)
class Request:
    """What to make of the predictions."""

    format: str | None = "tsv"  # None: write no rows, and compare with the input's labels
    top: int = 1

    @property
    def column_names(self) -> list[str]:
        further = [f"{name}_{place}" for place in range(2, self.top + 1) for name in ("label", "confidence")]
        return ["id", "label", "confidence", "status", *further]


@dataclass
class Tally:
    """Counts that add up over chunks."""

    statuses: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)  # the first few unreadable rows
    # How many rows had each outcome. Its key is the JSON of [true labels, predicted labels].
    outcomes: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.statuses.update(other.statuses)
        self.labels.update(other.labels)
        self.outcomes.update(other.outcomes)
        self.faults = (self.faults + other.faults)[:_MOST_FAULTS]

    def to_json(self) -> bytes:
        return orjson.dumps(self)

    @staticmethod
    def from_json(data: bytes) -> "Tally":
        tally = Tally()
        tally.add(Tally(**orjson.loads(data)))
        return tally


def mark_invalid(predictions: Predictions, records: Records) -> None:
    broken = [position for position, _ in records.broken]
    predictions.statuses[broken], predictions.ranking.classes[broken] = INVALID, -1


def output_columns(
    records: Records, first_row: int, predictions: Predictions, labels: Sequence[str], request: Request
) -> Columns:
    ids = [given or str(position) for position, given in enumerate(records.ids, first_row + 1)]
    classes, probabilities = predictions.ranking
    confidences = np.where(classes >= 0, probabilities.round(4).astype(object), None)  # type: ignore[call-overload]
    names = _label_names(predictions, labels)
    ranked = [column[:, place].tolist() for place in range(request.top) for column in (names, confidences)]
    statuses = np.array(STATUSES, object)[predictions.statuses].tolist()
    return dict(zip(request.column_names, [ids, *ranked[:2], statuses, *ranked[2:]], strict=True))


def tally_of(records: Records, predictions: Predictions, labels: Sequence[str]) -> Tally:
    names = _label_names(predictions, labels)
    tally = Tally(
        Counter(
            dict(
                zip(
                    STATUSES, np.bincount(predictions.statuses, minlength=len(STATUSES)).tolist(), strict=True
                )
            )
        ),
        Counter(names[predictions.statuses == OK, 0].tolist()),
        records.faults(_MOST_FAULTS),
    )
    if records.labels is not None:
        pairs = zip(records.labels, names.tolist(), strict=True)
        tally.outcomes.update(orjson.dumps(pair).decode() for pair in pairs)
    return tally


def _label_names(predictions: Predictions, labels: Sequence[str]) -> Array:
    answered = (predictions.statuses == OK)[:, None]
    names: Array = np.array([*labels, None], object)[np.where(answered, predictions.ranking.classes, -1)]
    return names
