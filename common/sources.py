"""Our own source files: to ship them, and to tell work that other code did from our own."""

from functools import cache
from pathlib import Path

import xxhash

ROOT = Path(__file__).parent.parent
KERNEL_CODE = ("common/*.py", "corpus/*.py", "weighting/*.py", "index/*.py", "model/*.py")
TASK_CODE = (*KERNEL_CODE, "corpus/formats/*.py", "jobs/*.py")


def source_files(patterns: tuple[str, ...]) -> list[Path]:
    return sorted(path for pattern in patterns for path in ROOT.glob(pattern))


@cache
def digest_of(patterns: tuple[str, ...]) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in source_files(patterns)))
