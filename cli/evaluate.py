from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..common.running import RunOptions, Spread
from ..corpus.records import ReadOptions
from . import options
from .display import counted, elapsed, nonzero, note, note_layouts, print_json, print_table

if TYPE_CHECKING:
    from ..workflows.metrics import Metrics

_MOST_SHOWN = 10


@click.command("evaluate")
@options.inputs
@options.model
@options.as_json
@options.top("Give precision and recall at 1 to N labels a row.")
@options.reading
@options.run
@options.spread
def command(
    inputs: list[str],
    model: Path,
    as_json: bool,
    top: int,
    reading: ReadOptions,
    run: RunOptions,
    spread: Spread,
) -> None:
    """Measure a model on labelled rows that it was not trained on.

    \b
    Example:
      entroknn evaluate test.tsv --model model
    """
    from ..workflows.evaluate import evaluate

    evaluated = evaluate(inputs, model, top, reading, run, spread)
    metrics = evaluated.metrics
    if as_json:
        print_json(metrics)
    else:
        _print_metrics(metrics)
    note_layouts(evaluated.layouts)
    if unseen := metrics.unseen_labels:
        note(f"The model does not know {counted(len(unseen), 'label')}: {', '.join(unseen[:_MOST_SHOWN])}")
    note(f"Evaluated {counted(metrics.rows, 'row')} in {elapsed()}: {nonzero(metrics.statuses)}.")


def _print_metrics(metrics: "Metrics") -> None:
    print_table([], [("accuracy", metrics.accuracy), ("macro-F1", metrics.macro_f1), ("rows", metrics.rows)])
    has_several_labels = sum(each.support for each in metrics.classes) > metrics.rows
    if len(metrics.at_n) > 1 or has_several_labels:
        click.echo()
        print_table(["at N", "precision", "recall"], map(astuple, metrics.at_n))
    click.echo()
    print_table(["class", "precision", "recall", "F1", "rows"], map(astuple, metrics.classes))
    if metrics.confusions:
        click.echo("\nWorst confusions")
        print_table(["true", "predicted", "rows"], map(astuple, metrics.confusions[:_MOST_SHOWN]))
