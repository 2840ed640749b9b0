"""Our code, packed for a cluster's tasks."""

import tarfile
from pathlib import Path

from .. import __file__ as package_file
from ..common.sources import ROOT, TASK_CODE, digest_of, source_files


def pack_code(folder: Path) -> Path:
    """The kernels that this machine has compiled go along. They serve on a node with the same processor."""
    archive = folder / f"entroknn-{digest_of(TASK_CODE)}.code"
    with tarfile.open(archive, "w", dereference=True) as packed:
        packed.add(package_file, "entroknn/__init__.py")
        for path in source_files((*TASK_CODE, "*/__pycache__/*.nb?")):
            packed.add(path, "entroknn" / path.relative_to(ROOT))
    return archive
