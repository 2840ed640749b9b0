"""An output file that one run at a time may write, and that changes only when the run succeeds."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import xxhash

from ..common.errors import EntroknnError, InputError, UsageError
from ..common.publishing import locked, publishing, remove
from ..corpus.reading import input_files
from ..model.folder import is_model_file


@dataclass(frozen=True)
class Output:
    work: Path
    open: Callable[[], AbstractContextManager[BinaryIO]]


@contextmanager
def claiming_output(output: str, inputs: Sequence[str], model: Path | None) -> Iterator[Output]:
    path = Path(output)
    if path.is_dir():
        raise UsageError(f"{output} is a folder. Give --output the name of a file.")
    if output == "-" or output.startswith("/dev/std") or (path.exists() and not path.is_file()):
        with temporary_work() as work:  # a stream cannot be replaced, and has nothing to resume
            is_stdout = output in ("-", "/dev/stdout")
            yield Output(work, lambda: nullcontext(sys.stdout.buffer) if is_stdout else path.open("ab"))
        return
    path = path.resolve()
    _refuse_overwriting(path, inputs, model)
    work = path.with_name(f".entroknn-{xxhash.xxh3_64_hexdigest(os.fsencode(path.name))}")
    path.parent.mkdir(parents=True, exist_ok=True)
    work.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(locked(work, wait=False))
        except (BlockingIOError, FileNotFoundError) as error:
            raise EntroknnError(
                f"Another run is writing {output}. Wait for it, or choose another --output."
            ) from error
        try:
            yield Output(work, partial(publishing, path, drafts=work))
        except BaseException as error:
            # Finished parts stay for the next attempt, unless the input has to change first.
            if isinstance(error, InputError | UsageError) or not any(work.glob("parts/*.tally")):
                remove(work)
            raise
        remove(work)


@contextmanager
def temporary_work() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="entroknn-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _refuse_overwriting(path: Path, inputs: Sequence[str], model: Path | None) -> None:
    if not path.exists():
        return
    is_stdin = "-" in inputs and os.path.samestat(os.fstat(0), path.stat())
    if is_stdin or any(path.samefile(file) for file in input_files(inputs)):
        raise UsageError(f"{path} is one of the inputs. Write to another file.")
    if model is not None and is_model_file(path, model):
        raise UsageError(f"{path} is part of the model. Write to another file.")
