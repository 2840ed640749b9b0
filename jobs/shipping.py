"""Our code, packed for a cluster's tasks."""

import tarfile
from pathlib import Path

import xxhash

from .. import __file__ as package_file

_FOLDERS = ("common", "corpus", "weighting", "index", "model", "jobs")


def sources() -> dict[str, Path]:
    """By their paths in the package."""
    root = Path(__file__).parent.parent
    found = sorted(path for folder in _FOLDERS for path in (root / folder).rglob("*.py"))
    return {"__init__.py": Path(package_file)} | {str(path.relative_to(root)): path for path in found}


def code_digest() -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources().values()))


def pack_code(folder: Path) -> Path:
    """The kernels that this machine has compiled go along. They serve on a node with the same processor."""
    archive = folder / f"entroknn-{code_digest()}.code"
    with tarfile.open(archive, "w", dereference=True) as packed:
        for name, path in sources().items():
            packed.add(path, f"entroknn/{name}")
            for kernel in path.parent.glob(f"__pycache__/{path.stem}.*.nb?"):
                packed.add(kernel, Path("entroknn", name).with_name("__pycache__") / kernel.name)
    return archive
