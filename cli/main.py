"""The `entroknn` command."""

import gc
import signal
import sys

import click

from .. import __version__
from ..common.errors import EntroknnError, describe
from ..common.process import set_up_process
from . import audit, classify, doctor, evaluate, explain, info, train, tune, update
from .display import note


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        """A user's mistake, or the machine's, ends in a message and never in a traceback."""
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (EntroknnError, OSError, MemoryError) as error:
            note(f"Error: {describe(error)}")
            ctx.exit(getattr(error, "exit_code", 1))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="entroknn")
def commands() -> None:
    """Label text from labelled examples, by exact entropy-weighted kNN.

    \b
    Example:
      entroknn train train.tsv --model model
      entroknn classify new.tsv --model model --output labels.tsv
    """


for module in (train, classify, evaluate, tune, explain, update, audit, info, doctor):
    commands.add_command(module.command)


def main() -> None:
    set_up_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop cleans up as Ctrl-C does
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        commands(prog_name="entroknn")
    finally:
        gc.freeze()  # or Python would look through every object as it exits
