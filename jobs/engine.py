"""Choosing a runner, and giving a run's jobs their places to work."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..common.publishing import remove
from ..common.running import RunOptions
from .base import Job

J = TypeVar("J", bound=Job)
_SCRATCH_PREFIX = "entroknn-scratch-"


@dataclass(frozen=True)
class Engine:
    options: RunOptions
    work: Path
    scratch: Path

    def job(self, kind: type[J], *arguments: str, workers: int | None = None) -> J:
        options = self.options
        return kind(
            [
                f"--runner={options.runner}",
                f"--conf-path={options.conf}" if options.conf else "--no-conf",
                f"--num-cores={workers or options.workers}",
                f"--local-tmp-dir={self.scratch}",
                f"--work={self.work}",
                *arguments,
            ]
        )


@contextmanager
def start_engine(options: RunOptions, work: Path) -> Iterator[Engine]:
    """Clear what a killed run left in a work folder that the caller has locked, except its finished parts."""
    link = work / "scratch"

    def clear() -> None:
        if link.is_symlink() and link.readlink().name.startswith(_SCRATCH_PREFIX):
            remove(link.readlink())
        for path in work.iterdir():
            if path.name != "parts":
                remove(path)

    clear()
    try:
        # mrjob takes its own paths for glob patterns, so they cannot lie under a name that the user chose.
        link.symlink_to(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX))
        yield Engine(options, work.absolute(), link.readlink())
    finally:
        clear()
