"""What the three jobs share: their input of chunks, their streams, and their errors."""

import io
import logging
import secrets
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import orjson
from mrjob.job import MRJob
from mrjob.step import StepFailedException

from ..common.errors import EntroknnError, UsageError, describe
from ..common.publishing import publish, remove
from .machine_runners import InlineRunner, LocalRunner
from .wire import BlockProtocol, Pair, TaskProtocol

logging.getLogger("mrjob").addHandler(logging.NullHandler())


class Job(MRJob):  # type: ignore[misc]
    """A job whose input is a manifest of chunks, and whose tasks share the folder `--work`."""

    INPUT_PROTOCOL = TaskProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = BlockProtocol

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--work", type=Path, help="a folder for work files that all tasks can reach")
        self.arg_parser.add_argument("--job", help="set by the driver, for the launcher")

    @property
    def work(self) -> Path:
        work: Path = self.options.work
        return work

    # In the driver

    def run_tasks(self, tasks: Sequence[Any], title: str | None) -> Iterator[Pair]:
        """Run the steps on the chosen runner, with a line of input for each task, and yield the output."""
        self._stdin = io.BytesIO(b"".join(orjson.dumps(task) + b"\n" for task in tasks))
        with self.make_runner() as runner:
            runner.title = title
            try:
                runner.run()
            except StepFailedException as error:
                raise EntroknnError(self._task_error() or str(error)) from error
            yield from map(BlockProtocol().read, runner.output_lines())

    def _task_error(self) -> str | None:
        return next((path.read_text("utf-8") for path in (self.work / "errors").glob("*.txt")), None)

    @classmethod
    def mr_job_script(cls) -> str:
        return str(Path(__file__).with_name("launcher.py"))

    def _runner_class(self) -> Any:
        runners = {"inline": InlineRunner, "local": LocalRunner}
        if (name := self.options.runner or "inline") not in runners:
            raise UsageError(f"The runner must be one of {', '.join(runners)}, not {name}.")
        return runners[name]

    def _runner_kwargs(self) -> dict[str, Any]:
        kwargs: dict[str, Any] = super()._runner_kwargs()
        spec = sys.modules[type(self).__module__].__spec__  # knows the module's name even when it is __main__
        assert spec is not None
        # Tasks run in folders of their own, so the last word on a path is its absolute form.
        paths = {dest: getattr(self.options, dest) for dest in sorted(self._passthru_arg_dests)}
        absolute = [f"--{dest}={path.absolute()}" for dest, path in paths.items() if isinstance(path, Path)]
        kwargs["extra_args"] = [
            "--job",
            f"{spec.name}:{type(self).__name__}",
            *kwargs["extra_args"],
            *absolute,
        ]
        return kwargs | {"input_paths": ["-"], "bootstrap_mrjob": False}

    # On its own: python -m entroknn.jobs.NAME INPUT... --work FOLDER

    def run_job(self) -> None:
        try:
            if self.options.work is None:
                raise UsageError("Give --work a folder for the job's files.")
            self.options.work = self.work.absolute()
            remove(self.work / "errors")
            self.run_alone(self.options.args or ["-"])
        except (EntroknnError, OSError) as error:
            print(f"Error: {describe(error)}", file=sys.stderr)
            sys.exit(getattr(error, "exit_code", 1))

    def run_alone(self, inputs: Sequence[str]) -> None:
        raise NotImplementedError

    # In a task

    def execute(self) -> None:
        if not self.is_task():
            super().execute()
            return
        try:
            with self._text_streams():
                super().execute()
        except Exception as error:
            # Runners bury a task's error in logs, or lose it. The work folder reaches the driver on all.
            expected = isinstance(error, EntroknnError | OSError | MemoryError)
            message = describe(error) if expected else f"A task failed:\n{traceback.format_exc()}"
            publish(self.work / "errors" / f"{secrets.token_hex(8)}.txt", message.encode())
            raise

    @contextmanager
    def _text_streams(self) -> Iterator[None]:
        """Inline makes `print` and warnings raise, and elsewhere `print` would land in the job's output."""
        self._stdout, self._stderr = self.stdout, self.stderr
        text = io.TextIOWrapper(self._stderr, "utf-8", "backslashreplace", write_through=True)
        try:
            with redirect_stdout(text), redirect_stderr(text):
                yield
        finally:
            text.detach()
