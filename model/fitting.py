"""The stages that the jobs run, in one process and in memory: for trials, folds and the estimator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ..common.settings import Settings
from ..weighting.counts import add_counts
from .draft import Draft, count, learn
from .files import Shelf
from .rows import Batch


def chores_of(draft: Draft) -> dict[str, Callable[[], None]]:
    """What is built on the saved rows, the longest first. They may run side by side."""

    def chores() -> Iterator[tuple[str, Callable[[], None]]]:
        if draft.settings.uses_profiles:
            yield "refinement", draft.save_refinement
        if draft.settings.prunes:
            yield "plan", draft.save_plan
        else:
            for shard in range(draft.outline.n_shards):
                yield f"index {shard}", partial(draft.save_index, shard)

    return dict(chores())


def start_draft(batches: Sequence[Batch], settings: Settings, each: Callable[..., Iterable[Any]] = map) -> Draft:
    """A draft with its weights and its rows. `each` is `map`, or a thread pool's."""
    draft = Draft(Shelf(None), Shelf(None), settings)
    draft.save_weights([learn(add_counts(list(each(partial(count, settings=settings), batches))), settings)])
    for shard, deals in enumerate(zip(*each(lambda batch: [*draft.deal(batch)], batches), strict=True)):
        draft.save_rows(shard, [dealt for _, dealt in deals])
    return draft


def fit_draft(batches: Sequence[Batch], settings: Settings) -> Draft:
    """A draft that only has to be finished."""
    draft = start_draft(batches, settings)
    for chore in chores_of(draft).values():
        chore()
    return draft
