"""A generation's array files: one .npy for each array, with its size and checksum."""

import io
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

import numpy as np
import xxhash

from ..common.arrays import Array, B, Bundle, flatten, rebuild
from ..common.errors import DamagedModelError
from ..common.publishing import publish


class FileFacts(TypedDict):
    size: int
    xxh128: str


Files = dict[str, FileFacts]


def save_bundle(bundle: Bundle, folder: Path, name: str) -> Files:
    files: Files = {}
    for field, array in flatten(bundle):
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        data, file = buffer.getvalue(), f"{name}/{field}.npy"
        publish(folder / file, data)
        files[file] = {"size": len(data), "xxh128": xxhash.xxh3_128_hexdigest(data)}
    return files


def map_bundle(kind: type[B], folder: Path, name: str) -> B:
    def map_array(field: str) -> Array:
        path = folder / name / f"{field}.npy"
        try:
            # Copy-on-write, as numba would compile every kernel again for read-only arrays.
            return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
        except (ValueError, EOFError) as error:
            raise damaged(path, "is not an array") from error

    return rebuild(kind, map_array)


def check_sizes(folder: Path, files: Mapping[str, FileFacts]) -> None:
    for file, facts in files.items():
        path = folder / file
        if not path.is_file():
            raise damaged(path, "is missing")
        if (size := path.stat().st_size) != facts["size"]:
            raise damaged(path, f"has {size:,} bytes where the manifest says {facts['size']:,}")


def verify(folder: Path, files: Mapping[str, FileFacts]) -> None:
    check_sizes(folder, files)
    for file, facts in files.items():
        with (
            (folder / file).open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            if xxhash.xxh3_128_hexdigest(data) != facts["xxh128"]:
                raise damaged(folder / file, "does not match its checksum")


def damaged(path: Path, fault: str) -> DamagedModelError:
    return DamagedModelError(
        f"The model is damaged: {path} {fault}. Restore it from a copy, or train it again."
    )
