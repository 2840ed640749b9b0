"""DoctorJob: what do the nodes lack, and how do they differ from the driver?"""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import orjson
from mrjob.step import MRStep

from ..common.errors import EntroknnError
from ..common.kernels import ln
from ..common.places import place_of
from ..common.publishing import publish
from .base import Job
from .engine import Engine
from .probe import examine
from .wire import Pair

_SAME_NAME = (
    "ahocorasick_rs chardet fsspec jieba msgspec numba numpy opencc orjson pyarrow pybase64 requests rjieba "
    "selectolax xlsxwriter xxhash"
)
# What tasks may import, by package.
_MODULES = {name: name for name in _SAME_NAME.split()} | {
    "mrjob": "mrjob.job",
    "python-calamine": "python_calamine",
    "tomli-w": "tomli_w",
}
_DECIDE_TERMS = ("jieba", "rjieba", "opencc", "Unicode")
_N_TASKS = 4


@dataclass(frozen=True)
class Diagnosis:
    node: str
    python: str
    faults: list[str]  # jobs would fail
    differences: list[str]


class DoctorJob(Job):
    FILES: ClassVar[list[str]] = ["launcher.py"]

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.map_tasks)]

    def map_task(self, task: dict[str, Any]) -> Iterator[Pair]:
        yield [0], examine(task)

    @classmethod
    def mr_job_script(cls) -> str:
        return str(Path(__file__).with_name("probe.py"))


def try_working(work: str) -> None:
    publish(place_of(work) / f"probe-{secrets.token_hex(4)}", str(ln(1.0)).encode())


def diagnose(engine: Engine) -> list[Diagnosis]:
    """One for each node that got a task."""
    task = {"packages": _MODULES, "work": str(engine.work)}
    n_tasks = (engine.options.workers or _N_TASKS) if engine.options.on_cluster else 1
    reports = [orjson.loads(block) for _, block in engine.job(DoctorJob).run_tasks([task] * n_tasks, None)]
    if not reports:
        raise EntroknnError("The job ended, but no task answered. See the runner's logs.")
    own = orjson.loads(examine(task))["versions"]
    return [_compare(report, own) for _, report in sorted({each["node"]: each for each in reports}.items())]


def probable_cause(engine: Engine) -> str:
    with suppress(EntroknnError, OSError):
        for diagnosis in diagnose(engine) if engine.options.runner != "inline" else []:
            if diagnosis.faults:
                return "\n  ".join([f"\nOn {diagnosis.node}, with {diagnosis.python}:", *diagnosis.faults])
    return ""


def _compare(report: dict[str, Any], own: dict[str, str]) -> Diagnosis:
    versions, causes = report["versions"], report["faults"]
    missing = [name for name, cause in causes.items() if f"named '{_MODULES.get(name, name).split('.')[0]}'" in cause]
    faults = [f"{name} does not work: {cause}" for name, cause in causes.items() if name not in missing]
    if missing:
        faults.append(f"Missing: {', '.join(missing)}. conf/hadoop.conf shows how to ship them.")
    if tuple(map(int, versions["Python"].split("."))) < (3, 11):
        faults.insert(0, f"Python is {versions['Python']}, and 3.11 or later is needed. Set python_bin in --conf.")
    differences = [
        f"{name} is {version}, and {own[name]} on the driver"
        + (": some texts may get other terms." if name in _DECIDE_TERMS else ".")
        for name, version in versions.items()
        if own.get(name, version) != version
    ]
    return Diagnosis(report["node"], report["python"], faults, differences)
