"""Correcting a model without its training files: its stored rows, and the new ones, go through the same jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from ..common.places import Place
from ..common.running import RunOptions, Spread
from ..corpus.chunks import Chunk
from ..corpus.formats.text_output import Cell
from ..corpus.reading import read_records
from ..corpus.records import ReadOptions
from ..corpus.writing import output_format
from ..jobs.engine import Engine, start_engine
from ..jobs.staging import for_answering, for_training
from ..model.answers import Request
from ..model.folder import publish_model, replacing_model, require_model, using_model
from ..model.manifest import Manifest
from ..model.stored import Model
from ..model.stretches import stretches_of
from .changes import Changed, Changes
from .labelled import Intake, take_in
from .output import check_output, temporary_work, writing
from .searching import answer_chunks
from .train import build_model

_PREVIEW_COLUMNS = ("id", "old_label", "label", "old_confidence", "confidence", "old_status", "status", "text")


@dataclass(frozen=True)
class Update:
    add: Sequence[str]
    remove: Sequence[str]
    allow_new_labels: bool
    reading: ReadOptions
    bad_rows: Path | None


@dataclass(frozen=True)
class Updated:
    manifest: Manifest
    changed: Changed
    intake: Intake | None


def update(folder: Place, asked: Update, run: RunOptions) -> Updated:
    require_model(folder)
    # The model is opened only once it is ours, so an update that had to wait builds on the other's result.
    with replacing_model(folder) as beside, start_engine(run, beside) as engine:
        with using_model(folder) as model:
            draft, updated = _rebuild(engine, model, asked)
        publish_model(draft, folder)
    return updated


def preview(
    folder: Place, asked: Update, inputs: Sequence[str], output: str, run: RunOptions
) -> tuple[Updated, int, int]:
    """Write the predictions that the update would change. Also return how many they are, and of how many."""
    file_format, request, n_changed = output_format(output), Request("jsonl"), 0
    check_output(output, [*inputs, *asked.add, *asked.remove], folder)
    with using_model(folder) as model, temporary_work() as work, start_engine(run, work) as engine:
        staged = engine.stage(
            inputs, for_answering(replace(asked.reading, columns=None, label_column=None), model, request)
        )
        staged.refuse_empty()
        draft, updated = _rebuild(engine, model, asked)
        both = [answer_chunks(engine, each, staged.chunks, request, Spread()).parts for each in (model, draft)]

        def differences() -> Iterator[list[Cell]]:
            nonlocal n_changed
            for chunk in staged.chunks:
                answers = (map(orjson.loads, parts.path(chunk).read_bytes().splitlines()) for parts in both)
                for old, new, text in zip(*answers, chunk.read().texts, strict=True):
                    if old["label"] != new["label"]:
                        n_changed += 1
                        yield [
                            new["id"],
                            *(row[name] for name in ("label", "confidence", "status") for row in (old, new)),
                            text,
                        ]

        with writing(output) as file:
            file_format.write_rows(_PREVIEW_COLUMNS, differences(), file, numeric=("old_confidence", "confidence"))
    return updated, n_changed, staged.n_rows


def _rebuild(engine: Engine, model: Model, asked: Update) -> tuple[Model, Updated]:
    changes, reading = Changes(model, allow_new_labels=asked.allow_new_labels), for_training(asked.reading)
    # --columns describes the rows to add, if there are any.
    of_ids = replace(asked.reading, columns=None) if asked.add else asked.reading
    for records in read_records(asked.remove, replace(reading, options=of_ids, want="ids")):
        changes.remove(records)
    intake = take_in(engine, asked.add, reading, asked.bad_rows) if asked.add else None
    added = [
        Chunk.save(changes.add(chunk.read()), engine.work / "chunks") for chunk in (intake.chunks if intake else [])
    ]
    changed = changes.check()
    stored = stretches_of(engine.within_reach(model), changes.is_gone, changes.is_unpinned)
    draft = build_model(engine, [*stored, *added], model.settings)
    return draft, Updated(draft.manifest, changed, intake)
