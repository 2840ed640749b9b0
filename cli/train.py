from pathlib import Path

import click

from ..common.running import RunOptions
from ..common.settings import Settings
from ..corpus.records import ReadOptions
from . import options
from .display import counted, elapsed, note, note_layouts


@click.command("train")
@options.inputs
@options.model
@options.settings
@options.reading
@options.run
def command(
    inputs: list[str], model: Path, settings: Settings, reading: ReadOptions, run: RunOptions
) -> None:
    """Train a model on labelled rows.

    \b
    Example:
      entroknn train train.tsv --model model
    """
    from ..workflows.train import train

    trained = train(inputs, model, settings, reading, run)
    manifest = trained.manifest
    note_layouts(trained.layouts)
    note(
        f"Trained {model} in {elapsed()}: {counted(sum(manifest.shard_rows), 'row')}, "
        f"{counted(len(manifest.labels), 'class')}, {counted(len(manifest.shard_rows), 'shard')}."
    )
