from pathlib import Path

import click

from ..common.running import RunOptions, Spread
from ..corpus.records import ReadOptions
from . import options
from .display import counted, elapsed, nonzero, note, note_layouts


@click.command("classify")
@options.inputs
@options.model
@click.option("--output", required=True, metavar="FILE", help="Where to write; - for standard output.")
@options.top("Give each row its N best labels.")
@options.reading
@options.run
@options.spread
def command(
    inputs: list[str],
    model: Path,
    output: str,
    top: int,
    reading: ReadOptions,
    run: RunOptions,
    spread: Spread,
) -> None:
    """Label rows of text. Writes one row for each: id, label, confidence, status.

    \b
    Example:
      entroknn classify new.tsv --model model --output labels.tsv
    """
    from ..model.answers import Request
    from ..workflows.classify import classify

    classified = classify(inputs, model, output, Request(top=top), reading, run, spread)
    tally = classified.tally
    note_layouts(classified.layouts)
    for fault in tally.faults:
        note(f"Invalid: {fault}")
    note(f"Classified {counted(tally.statuses.total(), 'row')} in {elapsed()}: {nonzero(tally.statuses)}.")
