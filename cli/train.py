from pathlib import Path
from typing import Any

import click

from ..common.places import Place
from ..common.running import RunOptions
from ..common.settings import Settings
from ..corpus.records import ReadOptions
from . import options
from .display import counted, elapsed, nonzero, note, note_intake, note_model


@click.command("train")
@options.inputs
@options.model
@options.settings
@options.reading
@options.bad_rows
@options.run
def command(
    inputs: list[str],
    model: Place,
    settings: dict[str, Any],
    reading: ReadOptions,
    bad_rows: Path | None,
    run: RunOptions,
) -> None:
    """Train a model on labelled rows.

    \b
    Example:
      entroknn train train.tsv --model model
    """
    from ..workflows.train import train

    manifest, intake = train(inputs, model, Settings(**settings), reading, bad_rows, run)
    note_intake(intake)
    note_model(manifest)
    if manifest.kept:
        note(f"Kept {nonzero(manifest.kept)}.")
    note(
        f"Trained {model} in {elapsed()}: {counted(sum(manifest.shard_rows), 'row')}, "
        f"{counted(len(manifest.labels), 'class')}, {counted(len(manifest.shard_rows), 'shard')}."
    )
