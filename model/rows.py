"""Training rows: their ids, their order, and their shards.

Rows are ordered by hashes of their ids, and a shard is one stretch of that order. So a row has the same
number in the model whatever the order of the input and however many shards there are.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from ..common.arrays import Array, Lists, Sparse, number_lists, pack_strings, stack, unpack_strings
from ..common.errors import InputError
from ..corpus.records import Records

_MOST_NAMED = 10


class Rows(NamedTuple):
    ids: Lists
    texts: Lists
    pinned: Array
    words: Sparse  # term counts

    def take(self, rows: Array) -> "Rows":
        return Rows(self.ids.take(rows), self.texts.take(rows), self.pinned[rows], self.words.take(rows))


class DealtRows(NamedTuple):
    """Rows on their way to a shard."""

    rows: Rows
    classes: Lists
    lacks_id: Array  # such a row's id still wants its occurrence number
    stem_hashes: Array
    lines: Array
    sources: Lists  # one for each deal
    source_sizes: Array


def deal(
    records: Records, words: Sparse, labels: Sequence[str], n_shards: int
) -> Iterator[tuple[int, DealtRows]]:
    """Split a chunk's rows by shard."""
    assert records.labels is not None
    given_rows = zip(records.ids, records.texts, records.labels, strict=True)
    ids = [given or _made_id(text, own_labels) for given, text, own_labels in given_rows]
    pinned = np.zeros(len(records), np.bool_)
    pinned[records.pinned] = True
    rows = Rows(pack_strings(ids), pack_strings(records.texts), pinned, words)
    classes = number_lists(records.labels, labels)
    lacks_id, lines = np.array([not given for given in records.ids]), np.array(records.lines)
    stem_hashes = _hashes([row_id.partition("#")[0] for row_id in ids])
    shards = (stem_hashes >> np.uint64(32)) * np.uint64(n_shards) >> np.uint64(32)
    for shard in np.unique(shards).tolist():
        own = np.flatnonzero(shards == shard)
        source = pack_strings([records.source]), np.array([len(own)])
        yield (
            shard,
            DealtRows(
                rows.take(own), classes.take(own), lacks_id[own], stem_hashes[own], lines[own], *source
            ),
        )


def settle(deals: Sequence[DealtRows]) -> tuple[Rows, Lists]:
    """One shard's rows and their classes, with final ids, in order."""
    dealt = stack(deals)
    ids = unpack_strings(dealt.rows.ids)
    occurrences: Counter[str] = Counter()
    lacking = np.flatnonzero(dealt.lacks_id)
    for row in lacking[np.argsort(dealt.rows.pinned[lacking], kind="stable")].tolist():
        occurrences[ids[row]] += 1
        ids[row] += f"-{occurrences[ids[row]]}"
    id_hashes = _hashes(ids)
    order = np.lexsort((id_hashes, dealt.stem_hashes))
    _refuse_repeated_ids(dealt, ids, order, id_hashes)
    rows = dealt.rows._replace(ids=pack_strings(ids)) if len(lacking) else dealt.rows
    return rows.take(order), dealt.classes.take(order)


def no_rows() -> DealtRows:
    """What an empty shard is made from."""
    none, strings = np.zeros(0, np.int64), pack_strings([])
    words = Sparse(strings.starts, none.astype(np.uint64), none.astype(np.uint32))
    rows = Rows(strings, strings, none.astype(np.bool_), words)
    classes = Lists(strings.starts, none.astype(np.int32))
    return DealtRows(rows, classes, rows.pinned, words.columns, none, strings, none)


def _made_id(text: str, labels: Sequence[str]) -> str:
    # The stem, before the #, orders the rows first. It holds only the text, so renaming a label moves no tie.
    label_hash = xxh3_64_hexdigest("\0".join(labels).encode())
    return f"{xxh3_64_hexdigest(text.encode())}#{label_hash}"


def _hashes(strings: Sequence[str]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, strings)), np.uint64, len(strings))


def _refuse_repeated_ids(dealt: DealtRows, ids: Sequence[str], order: Array, id_hashes: Array) -> None:
    repeats = np.flatnonzero(np.diff(id_hashes[order]) == 0)
    if not len(repeats):
        return
    sources = np.repeat(unpack_strings(dealt.sources), dealt.source_sizes)

    def describe(pair: Array) -> str:
        places = (
            f"{source}, line {line}"
            for source, line in sorted(zip(sources[pair], dealt.lines[pair], strict=True))
        )
        return f"\n  {ids[pair[0]]!r}: " + " and ".join(places)

    raise InputError(
        "An id is given twice. Give each row its own id, or drop the id column and have ids made."
        + "".join(describe(order[repeat : repeat + 2]) for repeat in repeats[:_MOST_NAMED])
    )
