"""What an update does to a model's rows: which go, which are pinned, and which pins give way."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from ..common.arrays import Array, Lists, stack, unpack_strings
from ..common.errors import InputError
from ..corpus.characters import normalise
from ..corpus.chunks import hashes_of
from ..corpus.records import Records
from ..model.stored import Model, rows_name

_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.I)
_SHEET_DIGITS = 15  # a spreadsheet turns any further digits into zeros
_ZEROED = re.compile(rf"[1-9]\d{{{_SHEET_DIGITS - 1}}}0+")
_MOST_NAMED = 10


@dataclass
class Changed:
    added: int = 0
    replaced: int = 0
    removed: int = 0
    pinned: int = 0
    unpinned: int = 0


class Changes:
    """Give it the removals, then the additions, and then `check` it."""

    def __init__(self, model: Model, *, allow_new_labels: bool) -> None:
        self._model, self._allow_new_labels = model, allow_new_labels
        self._facts = stack([model.facts(shard) for shard in range(model.n_shards)])
        self._by_id = np.argsort(self._facts.id_hashes)
        self._faults: dict[str, str] = {}  # each cause, and where it was first met
        self._is_removed, self._is_replaced = np.zeros((2, model.n_rows), np.bool_)
        self._is_unpinned = np.zeros(model.n_rows, np.bool_)
        self._n_given = self._n_pinned = 0

    @property
    def is_gone(self) -> Array:
        gone: Array = self._is_removed | self._is_replaced
        return gone

    @property
    def is_unpinned(self) -> Array:
        unpinned: Array = self._is_unpinned & ~self.is_gone
        return unpinned

    def remove(self, records: Records) -> None:
        rows = self._stored_rows(records)
        self._is_removed[rows[rows >= 0]] = True
        for row, cause in records.broken:
            self._faults[records.where(row)] = f"{records.where(row)}: {cause}"
        for row in np.flatnonzero(rows < 0).tolist():
            if records.ids[row] and not self._refuse_rounded(records, row):
                self._refuse(records, row, f"the model has no row with the id {records.ids[row]!r}")

    def add(self, records: Records) -> Records:
        """Return the rows with their pins."""
        assert records.labels is not None
        rows = self._stored_rows(records)
        for row, stored in enumerate(rows.tolist()):
            if stored < 0:
                self._refuse_rounded(records, row)
            elif self._is_removed[stored]:
                self._refuse(records, row, f"the id {records.ids[row]!r} is both added and removed")
            for label in records.labels[row]:
                if not self._allow_new_labels and label not in self._known_labels:
                    self._refuse_label(records, row, label)
        self._is_replaced[rows[rows >= 0]] = True
        self._n_given += len(records)

        keys, labels = (
            self._model.analyser.analyse(records.texts, rich=False).keys,
            list(map(frozenset, records.labels)),
        )
        twins: dict[int, dict[frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
        for stored in np.flatnonzero(np.isin(self._facts.keys, keys)).tolist():
            twins[int(self._facts.keys[stored])][self._labels_of(stored)].append(stored)

        def is_correction(row: int) -> bool:
            stored, key = rows[row], int(keys[row])
            # Saying the same again must not cost a row its pin.
            if stored >= 0 and (self._labels_of(stored) != labels[row] or self._facts.pinned[stored]):
                return True
            return any(other != labels[row] for other in twins[key])

        pinned = records.pinned if records.has_pinned else list(filter(is_correction, range(len(records))))
        for key, own in {(int(keys[row]), labels[row]) for row in pinned}:
            for other, stale in twins[key].items():
                if other != own:
                    self._is_unpinned[stale] = self._facts.pinned[stale]
        self._n_pinned += len(pinned)
        return replace(records, pinned=pinned)

    def check(self) -> Changed:
        if faults := list(self._faults.values()):
            more = [f"and {len(faults) - _MOST_NAMED:,} more"] if len(faults) > _MOST_NAMED else []
            raise InputError("\n  ".join(["The model was not changed:", *faults[:_MOST_NAMED], *more]))
        if self.is_gone.all() and not self._n_given:
            raise InputError("That would remove every row. The model was not changed.")
        n_replaced, n_removed, n_unpinned = (
            int(mask.sum()) for mask in (self._is_replaced, self._is_removed, self.is_unpinned)
        )
        return Changed(self._n_given - n_replaced, n_replaced, n_removed, self._n_pinned, n_unpinned)

    def _stored_rows(self, records: Records) -> Array:
        """The model's row with each id, or -1."""
        hashes, stored = hashes_of(records.ids), self._facts.id_hashes
        rows = self._by_id[np.searchsorted(stored, hashes, sorter=self._by_id) % len(stored)]
        return np.where(stored[rows] == hashes, rows, -1)

    def _labels_of(self, stored: int) -> frozenset[str]:
        return frozenset(self._model.labels[number] for number in self._facts.classes.row(stored).tolist())

    def _refuse(self, records: Records, row: int, cause: str) -> None:
        self._faults.setdefault(cause, f"{records.where(row)}: {cause}")

    def _refuse_rounded(self, records: Records, row: int) -> bool:
        given = records.ids[row]
        if is_rounded := bool(_SCIENTIFIC.fullmatch(given) or (_ZEROED.fullmatch(given) and given in self._zeroed_ids)):
            advice = "Import the id column as text, and save the file again"
            self._refuse(records, row, f"the id {given!r} has been rounded by a spreadsheet. {advice}")
        return is_rounded

    def _refuse_label(self, records: Records, row: int, label: str) -> None:
        if label not in self._faults:
            hint = ""
            if len(self._faults) < _MOST_NAMED:
                hint = f" Did you mean {_nearest(label, self._model.labels)!r}?"
            self._faults[label] = (
                f"{records.where(row)}: the label {label!r} is new.{hint} To add it, pass --allow-new-labels"
            )

    @cached_property
    def _known_labels(self) -> set[str]:
        return set(self._model.labels)

    @cached_property
    def _zeroed_ids(self) -> set[str]:
        """The stored ids as a spreadsheet would spoil them, by cutting or by rounding."""
        shards = (
            self._model.shelf.load(Lists, rows_name(shard), "texts.ids.") for shard in range(self._model.n_shards)
        )
        numbers = [
            each
            for ids in shards
            for each in unpack_strings(ids)
            if _SHEET_DIGITS < len(each) < 100 and each.isdecimal()
        ]
        cut = {each[:_SHEET_DIGITS].ljust(len(each), "0") for each in numbers}
        return cut | {str(round(int(each), _SHEET_DIGITS - len(each))) for each in numbers}


def _nearest(label: str, labels: Sequence[str]) -> str:
    plain = {normalise(known): known for known in labels}
    return plain[get_close_matches(normalise(label), plain, 1, cutoff=0)[0]]
